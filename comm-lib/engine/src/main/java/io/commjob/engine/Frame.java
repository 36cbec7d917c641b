package io.commjob.engine;

import static io.commjob.engine.system.Native.MEMORY;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.commjob.channel.Fields;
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
 * 64 | source    | destination    | 72 | tag         | core   |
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

    /** See {@link Neighbours}. */
    int core;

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

    private final Fields header = new Fields(HEADER_BYTES);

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
        header.setByte(0, type.ordinal());
        header.setByte(1, signature.kindCode);
        header.setByte(2, signature.typeCode);
        header.setByte(3, signature.operatorCode);
        header.setInt(4, pod);
        header.setInt(8, number);
        header.setInt(12, credit);
        header.setLong(16, context);
        header.setLong(24, sequence);
        header.setLong(32, key);
        header.setLong(40, value);
        header.setLong(48, signature.blockBytes);
        header.setLong(56, signature.detail);
        header.setInt(64, source);
        header.setInt(68, destination);
        header.setInt(72, tag);
        header.setInt(76, core);
        header.store(MEMORY, at, 0);
    }

    void read(long at, int bytes) {
        header.load(MEMORY, at);
        type = TYPES[header.getByte(0)];
        signature.kindCode = header.getByte(1);
        signature.typeCode = header.getByte(2);
        signature.operatorCode = header.getByte(3);
        pod = header.getInt(4);
        number = header.getInt(8);
        credit = header.getInt(12);
        context = header.getLong(16);
        sequence = header.getLong(24);
        key = header.getLong(32);
        value = header.getLong(40);
        signature.blockBytes = header.getLong(48);
        signature.detail = header.getLong(56);
        source = header.getInt(64);
        destination = header.getInt(68);
        tag = header.getInt(72);
        core = header.getInt(76);
        payload = at + HEADER_BYTES;
        payloadBytes = bytes - HEADER_BYTES;
        ownsPayload = false;
        holders = 1;
    }
}
