package io.commjob.sidecar.pod;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.commjob.control.support.Text;
import java.util.HexFormat;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What the launcher tells the sidecar; link.h in its source has the protocol. */
sealed interface LauncherEvent {
    Pattern EXITED = Pattern.compile("exited (-1|\\d{1,3}) (code|signal) (\\d{1,3}) ([0-9a-f]*)");
    Pattern UNSTARTABLE = Pattern.compile("unstartable ([0-9a-f]*)");

    /** It is connected, and runs nothing. */
    record Hello() implements LauncherEvent {}

    record Exited(Exit exit) implements LauncherEvent {}

    record Unstartable(String reason) implements LauncherEvent {}

    /** It has had SIGTERM, has passed it on, and will exit after its ranks. */
    record Terminating() implements LauncherEvent {}

    /** The attempt's last process is gone. */
    record Idle() implements LauncherEvent {}

    /** Its connection is closed. */
    record Gone() implements LauncherEvent {}

    static Optional<LauncherEvent> parse(String line) {
        Matcher exited = EXITED.matcher(line);
        if (exited.matches()) {
            return decode(exited.group(4))
                    .map(stderr -> new Exited(new Exit(
                            Integer.parseInt(exited.group(1)),
                            exited.group(2).equals("signal"),
                            Integer.parseInt(exited.group(3)),
                            stderr)));
        }
        Matcher unstartable = UNSTARTABLE.matcher(line);
        if (unstartable.matches()) {
            return decode(unstartable.group(1)).map(Unstartable::new);
        }
        return switch (line) {
            case "hello 1" -> Optional.of(new Hello());
            case "terminating" -> Optional.of(new Terminating());
            case "idle" -> Optional.of(new Idle());
            default -> Optional.empty();
        };
    }

    private static Optional<String> decode(String hex) {
        return hex.length() % 2 == 0
                ? Optional.of(Text.printable(new String(HexFormat.of().parseHex(hex), UTF_8)))
                : Optional.empty();
    }
}
