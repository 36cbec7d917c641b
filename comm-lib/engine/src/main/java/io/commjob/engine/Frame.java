package io.commjob.engine;

import static io.commjob.engine.memory.Native.MEMORY;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.nio.charset.StandardCharsets;

/**
 * A message between engines: this header, then a payload. Large payloads travel apart from frames, under a tag that
 * their receiver grants. All sidecars of a job are of one version, so the layout may change freely.
 *
 * <pre>
 *  0 | type|kind|elem|op | pod    |  8 | number      | credit |
 * 16 | context                    | 24 | sequence             |
 * 32 | key                        | 40 | value                |
 * 48 | block bytes                | 56 | detail               |
 * 64 | source    | destination    | 72 | tag         | -      |
 * </pre>
 */
final class Frame extends Chain.Link<Frame> {
    static final int HEADER_BYTES = 80;

    /** The largest payload. */
    static final int EAGER_BYTES = 64 << 10;

    /**
     * In the first three, {@code sequence} names the run: a collective's number, or a transfer's negative id. Frames of
     * point-to-point calls have the group's ranks as source and destination.
     */
    enum Type {
        /** The run's message {@code key}, as payload. Costs credit. */
        DATA,
        /** That message is small, but there was no credit for it: grant it. */
        ASK,
        /** Send that message, of {@code tag} bytes, under the transport tag {@code value}. An empty one says that it will not come. */
        GRANT,
        /** A collective has waited {@code key} ms and has {@code value} ms left; see {@link Probe}. */
        PROBE,
        /** A whole point-to-point message. Costs credit. */
        MESSAGE,
        /** A point-to-point message whose bytes wait for a match, as the transfer {@code sequence}. */
        OFFER,
        /** That offer has met its receive. */
        ACCEPT,
        /** That offer has failed. */
        REJECT,
        /** Say when {@code source}, the job's rank {@code tag}, can send and receive no more. */
        WATCH,
        /** The answer to a watch, behind all messages of that rank. */
        GONE,
        /** The group's rank {@code source} asks for the hold {@code sequence} on the region {@code value}. */
        HOLD,
        /** The answer: the region's type, and its bytes as {@code value}, or -1 if there is no such region. */
        HELD,
        /** A holder starts the transfer {@code sequence}: operation {@code key} on region {@code value}, with its pieces. */
        ACCESS,
        /** That transfer, a put, is in the region. */
        RECEIPT,
        /** Let go of the hold {@code sequence}. */
        RECALL,
        /** The hold {@code sequence} on the region {@code value} has ended, after all its transfers. */
        RELEASE,
        /** The communicator has failed, from the collective {@code sequence} on. */
        ABORT,
        /** Only returns credit. */
        CREDIT
    }

    private static final Type[] TYPES = Type.values();

    final Signature signature = new Signature();
    Type type = Type.CREDIT;

    /** The sender. */
    int pod;

    /** Its place in the order of its link, which the transport does not keep. */
    int number;

    int credit;
    long context;
    long sequence;
    long key;
    long value;
    int source;
    int destination;
    int tag;

    long payload;
    int payloadBytes;
    boolean ownsPayload;
    int holders;

    /** What it takes from the sender's credit until the receiver is done with it. */
    int cost() {
        return type == Type.DATA || type == Type.MESSAGE ? costOf(payloadBytes) : 0;
    }

    static int costOf(int payloadBytes) {
        return payloadBytes + 256;
    }

    byte[] payloadArray() {
        return MEMORY.asSlice(payload, payloadBytes).toArray(JAVA_BYTE);
    }

    /** For a reject, gone or abort: the error is the value, the culprit the key, and the text the payload. */
    Failure failure() {
        return new Failure((int) value, new String(payloadArray(), StandardCharsets.UTF_8), (int) key);
    }

    @SuppressWarnings("EnumOrdinal") // Both ends run the same code.
    void write(long at) {
        MEMORY.set(JAVA_BYTE, at, (byte) type.ordinal());
        MEMORY.set(JAVA_BYTE, at + 1, (byte) signature.kindCode);
        MEMORY.set(JAVA_BYTE, at + 2, (byte) signature.typeCode);
        MEMORY.set(JAVA_BYTE, at + 3, (byte) signature.operatorCode);
        MEMORY.set(JAVA_INT, at + 4, pod);
        MEMORY.set(JAVA_INT, at + 8, number);
        MEMORY.set(JAVA_INT, at + 12, credit);
        MEMORY.set(JAVA_LONG, at + 16, context);
        MEMORY.set(JAVA_LONG, at + 24, sequence);
        MEMORY.set(JAVA_LONG, at + 32, key);
        MEMORY.set(JAVA_LONG, at + 40, value);
        MEMORY.set(JAVA_LONG, at + 48, signature.blockBytes);
        MEMORY.set(JAVA_LONG, at + 56, signature.detail);
        MEMORY.set(JAVA_INT, at + 64, source);
        MEMORY.set(JAVA_INT, at + 68, destination);
        MEMORY.set(JAVA_INT, at + 72, tag);
    }

    void read(long at, int bytes) {
        type = TYPES[MEMORY.get(JAVA_BYTE, at)];
        signature.kindCode = MEMORY.get(JAVA_BYTE, at + 1);
        signature.typeCode = MEMORY.get(JAVA_BYTE, at + 2);
        signature.operatorCode = MEMORY.get(JAVA_BYTE, at + 3);
        pod = MEMORY.get(JAVA_INT, at + 4);
        number = MEMORY.get(JAVA_INT, at + 8);
        credit = MEMORY.get(JAVA_INT, at + 12);
        context = MEMORY.get(JAVA_LONG, at + 16);
        sequence = MEMORY.get(JAVA_LONG, at + 24);
        key = MEMORY.get(JAVA_LONG, at + 32);
        value = MEMORY.get(JAVA_LONG, at + 40);
        signature.blockBytes = MEMORY.get(JAVA_LONG, at + 48);
        signature.detail = MEMORY.get(JAVA_LONG, at + 56);
        source = MEMORY.get(JAVA_INT, at + 64);
        destination = MEMORY.get(JAVA_INT, at + 68);
        tag = MEMORY.get(JAVA_INT, at + 72);
        payload = at + HEADER_BYTES;
        payloadBytes = bytes - HEADER_BYTES;
        ownsPayload = false;
        holders = 1;
    }
}
