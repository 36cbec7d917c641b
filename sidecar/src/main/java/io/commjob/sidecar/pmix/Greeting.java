package io.commjob.sidecar.pmix;

import java.io.IOException;
import java.io.InputStream;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;

/**
 * The start of a PMIx client's first message, which has had this form since PMIx 2. The library must be told a rank's
 * user before it connects, and the sidecar's container has no other way to learn it.
 *
 * <pre>
 * header       index, tag, length of the rest, padding: 4 bytes each
 * "native"     the kind of credential
 * credential   its length (big-endian), uid, gid
 * 0            one byte: a rank, and not a tool
 * namespace, rank (big-endian)
 * </pre>
 */
record Greeting(int uid, int gid, String namespace, int rank) {
    private static final int HEADER_BYTES = 16;
    private static final int LENGTH_OFFSET = 8;
    private static final int MAX_PEEKED_BYTES = 512;

    /** Leaves the bytes in the stream, for the library. */
    static Optional<Greeting> peek(InputStream in) throws IOException {
        in.mark(HEADER_BYTES + MAX_PEEKED_BYTES);
        try {
            ByteBuffer header = ByteBuffer.wrap(in.readNBytes(HEADER_BYTES)).order(ByteOrder.nativeOrder());
            int length = header.getInt(LENGTH_OFFSET);
            ByteBuffer body = ByteBuffer.wrap(in.readNBytes(Math.clamp(length, 0, MAX_PEEKED_BYTES)));
            if (!string(body).equals("native") || body.getInt() != 2 * Integer.BYTES) {
                return Optional.empty();
            }
            int uid = body.order(ByteOrder.nativeOrder()).getInt();
            int gid = body.getInt();
            return body.order(ByteOrder.BIG_ENDIAN).get() == 0
                    ? Optional.of(new Greeting(uid, gid, string(body), body.getInt()))
                    : Optional.empty();
        } catch (BufferUnderflowException | IndexOutOfBoundsException tooShort) {
            return Optional.empty();
        } finally {
            in.reset();
        }
    }

    private static String string(ByteBuffer body) {
        StringBuilder text = new StringBuilder();
        for (byte next = body.get(); next != 0; next = body.get()) {
            text.append((char) next);
        }
        return text.toString();
    }
}
