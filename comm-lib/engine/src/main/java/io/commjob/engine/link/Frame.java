package io.commjob.engine.link;

import static io.commjob.engine.system.Native.MEMORY;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.commjob.channel.Fields;
import io.commjob.engine.base.Failure;
import io.commjob.engine.base.IntrusiveQueue;
import io.commjob.engine.base.Signature;
import java.nio.charset.StandardCharsets;

/**
 * A message between engines: this header, then a payload. Large payloads travel apart from frames, under a tag that
 * their receiver grants. All sidecars of a job are of one version, so the layout may change freely.
 *
 * <pre>
 *  0 | type|kind|elem|op | pod    |  8 | number      | credit |
 * 16 | communicator               | 24 | sequence             |
 * 32 | key                        | 40 | value                |
 * 48 | block bytes                | 56 | detail               |
 * 64 | source    | destination    | 72 | tag         | core   |
 * </pre>
 */
public final class Frame extends IntrusiveQueue.Node<Frame> {
    static final int HEADER_BYTES = 80;

    /** The largest payload that travels inside a frame. */
    public static final int EAGER_BYTES = 64 << 10;

    private static final FrameType[] TYPES = FrameType.values();

    public final Signature signature = new Signature();
    public FrameType type = FrameType.CREDIT;

    /** The sender. */
    public int pod;

    /** Its place in the order of its link, which the transport does not keep. */
    int number;

    int credit;

    /** See {@link CoreAntiAffinity}. */
    int core;

    public long communicator;

    /** A collective's number in the communicator, or the negative id of a transfer or an attachment. */
    public long sequence;

    public long key;
    public long value;
    public int source;
    public int destination;
    public int tag;

    public long payload;
    public int payloadBytes;
    boolean ownsPayload;
    int references;

    private final Fields header = new Fields(HEADER_BYTES);

    /** What it takes from the sender's credit until the receiver is done with it. */
    int cost() {
        return type == FrameType.DATA || type == FrameType.MESSAGE ? costOf(payloadBytes) : 0;
    }

    static int costOf(int payloadBytes) {
        return payloadBytes + 256;
    }

    public byte[] payloadArray() {
        return MEMORY.asSlice(payload, payloadBytes).toArray(JAVA_BYTE);
    }

    public long[] payloadLongs() {
        return MEMORY.asSlice(payload, payloadBytes).toArray(JAVA_LONG_UNALIGNED);
    }

    /** For REJECT, RANK_GONE and ABORT: the error is the value, the culprit the key, and the text the payload. */
    public Failure failure() {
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
        header.setLong(16, communicator);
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
        communicator = header.getLong(16);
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
        references = 1;
    }
}
