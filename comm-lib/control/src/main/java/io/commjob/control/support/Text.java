package io.commjob.control.support;

/** Shortens and cleans text that comes from other programs. */
public final class Text {
    private Text() {}

    /** The text, or its start and an ellipsis, in at most {@code limit} characters. */
    public static String clip(String text, int limit) {
        if (text.length() <= limit) {
            return text;
        }
        int end = limit - 3;
        return text.substring(0, Character.isHighSurrogate(text.charAt(end - 1)) ? end - 1 : end) + "...";
    }

    /** The text without colour codes and other control characters, except line ends and tabs. */
    public static String printable(String text) {
        return text.replaceAll("\\e\\[[0-9;?]*[A-Za-z]", "")
                .replaceAll("\r\n?", "\n")
                .replaceAll("[\\p{Cc}&&[^\n\t]]", "");
    }
}
