package io.commjob.channel;

/**
 * A record from the client. Each gets one {@link Reply#DONE} under its request number, except fragments, cancellations
 * and acknowledgements.
 *
 * <pre>
 *  0 | stamp           | type   | -      |  8 | request         | communicator    |
 * 16 | kind|elem|op|flg| peer or root    | 24 | tag             | -               |
 * 32 | timeout, ms; 0 is the job's       | 40 | value                             |
 * 48 | input lease                       | 56 | input offset                      |
 * 64 | input bytes                       | 72 | output lease                      |
 * 80 | output offset                     | 88 | output bytes                      |
 * </pre>
 *
 * An operand is a range of a lease. Two leases always exist: {@link #BOUNCE} and {@link #STREAM}. An operand that is
 * absent has 0 bytes, and one that the call does not use at this rank is ignored.
 */
public final class Submission {
    /** Leases {@code value} bytes. The reply has the lease as its value, and its offset in the arena file. */
    public static final short ALLOCATE = 2;

    /** Ends the lease {@code value}. Its memory is reused once no call needs it. */
    public static final short FREE = 3;

    /**
     * Creates a communicator; the reply's value is its handle. The fragments hold {@code value} job ranks of 32 bits,
     * then the tag. {@code communicator} is {@link #NO_PARENT}, or the parent that it is split or duplicated from.
     * From version 2 on, the reply's source is the number of its mailbox file, or 0, and the tag a mailbox's capacity.
     */
    public static final short CREATE = 4;

    /** Frees {@code communicator}. */
    public static final short RELEASE = 5;

    /**
     * Starts a collective. For a variable-count kind the fragments hold the tables that the flags announce, the input's
     * first: for each rank a count and an offset, in elements and of 64 bits. The reply's value is the end of the last
     * byte of output written.
     */
    public static final short COLLECTIVE = 6;

    /** Sends the input to {@code peer}. */
    public static final short SEND = 7;

    /** Receives into the output. The reply has the message's bytes as its value, and its source, tag and type. */
    public static final short RECEIVE = 8;

    /** Replies like a receive, without receiving. With {@link #FLAG_NO_WAIT}, the source is -1 if there is none. */
    public static final short PROBE = 9;

    /** Ends {@code request} with {@link Errors#CANCELLED} if it is an unmatched receive or a probe. */
    public static final short CANCEL = 10;

    /** Acknowledges the copy numbered {@code value}, with {@link #FLAG_FAILED} if the memory had been freed. */
    public static final short COPIED = 11;

    /** Frees all that the session holds. The client reads replies until this one, then closes the socket. */
    public static final short CLOSE = 12;

    /** Does nothing. Its reply shows that every earlier record has been read. */
    public static final short PING = 13;

    /** Exposes the input, which must lie in the arena, to {@code communicator}. The reply's value is its handle. */
    public static final short EXPOSE = 14;

    /** Revokes the region with the handle {@code value}, and replies once no transfer can touch it. */
    public static final short REVOKE = 15;

    /**
     * Attaches to the region with the handle {@code value}. The reply has its bytes as the value, its owner as the
     * source, its type, and the attachment's number as the offset.
     */
    public static final short ATTACH = 16;

    /**
     * Writes pieces of the input to the region of attachment {@code value}. The fragments hold, for each piece, its
     * offset in the operand, its offset in the region and its count, in elements and of 64 bits. The reply's value is
     * the bytes moved. With {@link #FLAG_NO_WAIT}, a refusal is also kept for the next flush.
     */
    public static final short PUT = 17;

    /** As {@link #PUT}, but reads from the region into the output. */
    public static final short GET = 18;

    /** Replies after all earlier transfers of attachment {@code value}. */
    public static final short FLUSH = 19;

    /** Flushes attachment {@code value}, and detaches. */
    public static final short DETACH = 20;

    public static final int REQUEST_AT = 8;
    public static final int COMMUNICATOR_AT = 12;
    public static final int KIND_AT = 16;
    public static final int ELEMENT_AT = 17;
    public static final int OPERATOR_AT = 18;
    public static final int FLAGS_AT = 19;
    public static final int PEER_AT = 20;
    public static final int TAG_AT = 24;
    public static final int TIMEOUT_MS_AT = 32;
    public static final int VALUE_AT = 40;
    public static final int INPUT_AT = 48;
    public static final int OUTPUT_AT = 72;

    public static final int OPERAND_LEASE_AT = 0;
    public static final int OPERAND_OFFSET_AT = 8;
    public static final int OPERAND_BYTES_AT = 16;

    /** The session's bounce area. Output is copied back whole, so an output with gaps must not use it. */
    public static final long BOUNCE = 0;

    /** Memory that only the client can reach: the sidecar asks for it piece by piece. The offset is 0. */
    public static final long STREAM = -1;

    /** Input and output overlap in the client's memory, and the input starts {@code value} bytes after the output. */
    public static final int FLAG_OVERLAP = 1;

    public static final int FLAG_INPUT_TABLE = 2;
    public static final int FLAG_OUTPUT_TABLE = 4;
    public static final int FLAG_NO_WAIT = 8;
    public static final int FLAG_FAILED = 16;

    /** After a put or get, and all before it, the region's owner is sent an empty message with {@code tag}. */
    public static final int FLAG_NOTIFY = 32;

    /** The client answers {@link Reply#COMBINE} for this call, with the same bits as the sidecar's kernels. */
    public static final int FLAG_CAN_COMBINE = 64;

    public static final int PIECE_BYTES = 24;

    public static final int NO_PARENT = -1;
    public static final int ANY_SOURCE = -1;
    public static final int ANY_TAG = -1;

    private Submission() {}
}
