package io.commjob.sidecar.pmi;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.commjob.control.support.Text;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.ProtocolException;
import java.util.HashMap;
import java.util.Map;

/**
 * A request in either of PMI's encodings. Values keep their escapes, since they go back as they came.
 *
 * <pre>
 * PMI-1   cmd=put key=k value=v, and a newline
 * PMI-2   the length in 6 characters, then cmd=kvs-put;key=k;value=v;
 * </pre>
 */
record PmiCommand(Map<String, String> fields) {
    /** A barrier of a group lists its ranks. */
    static final int MAX_BYTES = 1 << 20;

    static final int LENGTH_CHARS = 6;

    static PmiCommand readVersion1(InputStream in) throws IOException {
        StringBuilder line = new StringBuilder();
        for (int next = in.read(); next != '\n'; next = in.read()) {
            if (next < 0) {
                throw new EOFException();
            }
            if (line.length() == MAX_BYTES) {
                throw new ProtocolException("it is longer than " + MAX_BYTES + " bytes");
            }
            line.append((char) next);
        }
        return parse(line.toString(), ' ');
    }

    static PmiCommand readVersion2(InputStream in) throws IOException {
        String length = readExactly(in, LENGTH_CHARS).strip();
        if (!length.matches("[0-9]+")) {
            throw new ProtocolException("it does not begin with its length");
        }
        return parse(readExactly(in, Integer.parseInt(length)), ';');
    }

    /** An empty string in the further lines of a PMI-1 command that has several. */
    String name() {
        return fields.getOrDefault("cmd", "");
    }

    String text(String field) throws ProtocolException {
        String value = fields.get(field);
        if (value == null) {
            throw new ProtocolException(quotedName() + " has no " + field);
        }
        return value;
    }

    int number(String field) throws ProtocolException {
        try {
            return Integer.parseInt(text(field));
        } catch (NumberFormatException e) {
            throw new ProtocolException("the " + field + " of " + quotedName() + " is not a number");
        }
    }

    ProtocolException unknown() {
        return new ProtocolException("there is no command " + quotedName());
    }

    private String quotedName() {
        return '"' + Text.printable(Text.clip(name(), 40)) + '"';
    }

    private static PmiCommand parse(String text, char separator) {
        Map<String, String> fields = new HashMap<>();
        int start = 0;
        for (int end = 0; end <= text.length(); end++) {
            if (end + 1 < text.length() && beginsEscape(text, end, separator)) {
                end++;
            } else if (end == text.length() || text.charAt(end) == separator) {
                String[] field = text.substring(start, end).split("=", 2);
                fields.putIfAbsent(field[0], field.length == 2 ? field[1] : "");
                start = end + 1;
            }
        }
        return new PmiCommand(fields);
    }

    private static boolean beginsEscape(String text, int index, char separator) {
        return text.charAt(index) == '\\' || (separator == ';' && text.startsWith(";;", index));
    }

    private static String readExactly(InputStream in, int length) throws IOException {
        byte[] bytes = in.readNBytes(length);
        if (bytes.length < length) {
            throw new EOFException();
        }
        return new String(bytes, ISO_8859_1);
    }
}
