package io.commjob.channel;

/**
 * The file in which a rank records the calls that it makes through another library, such as MPI. The sidecar creates
 * it and only reads it, and needs to know nothing of that library.
 *
 * <pre>
 * header      what the sidecar tells the writer; the writer's rank and totals
 * operations  the names that calls refer to by number, such as "MPI_Recv"
 * groups      id | collectives entered | size | name, for each group that the rank belongs to
 * pending     the calls in progress, in any order; a start of 0 or less marks a slot that holds none
 * finished    a ring of the last calls, each with the first {@link #FINISHED_BYTES} of its pending slot
 * </pre>
 *
 * Nobody waits for the other side, so the reader may see a call half written, and checks every field. Text is UTF-8, and
 * ends at a zero byte or with its field. Times are nanoseconds of {@code CLOCK_MONOTONIC}.
 */
public final class RankRecord {
    /** The sidecar writes these three, of 32 bits each. */
    public static final int JOB_RANK_AT = 0;

    public static final int JOB_SIZE_AT = 4;

    /** Not 0 if the job's command chooses how many ranks it starts and where, so that a smaller world is the job's too. */
    public static final int FREE_PLACEMENT_AT = 8;

    /**
     * The writer holds an {@code fcntl} lock on each of these two bytes. The first keeps other writers out. It waits for
     * the second, which the sidecar takes for a moment to learn whether the writer has ended.
     */
    public static final int CLAIM_LOCK_AT = 0;

    public static final int ALIVE_LOCK_AT = 1;

    /** 32 bits: 0 while there is no writer, or else one of the two values below. Stored last. */
    public static final int CONTENT_AT = 64;

    public static final int CONTENT_TOTALS = 1;
    public static final int CONTENT_CALLS = 2;

    /** 32 bits: the number by which the other ranks' records name this one. Normally its rank in the job. */
    public static final int RANK_AT = 68;

    /** 64 bits each. A collective's bytes are those of its larger buffer at this rank. */
    public static final int FINISHED_COUNT_AT = 72;

    public static final int COLLECTIVE_NS_AT = 80;
    public static final int SIDECAR_BYTES_AT = 88;
    public static final int LIBRARY_BYTES_AT = 96;

    public static final int OPERATIONS_AT = 128;
    public static final int OPERATIONS = 256;
    public static final int OPERATION_BYTES = 32;

    public static final int GROUPS_AT = OPERATIONS_AT + OPERATIONS * OPERATION_BYTES;
    public static final int GROUPS = 128;
    public static final int GROUP_BYTES = 128;

    /** 64 bits: the same at all members, and 0 in an unused slot. A group that is freed stays until its slot is needed. */
    public static final int GROUP_ID_AT = 0;

    /** 64 bits: the sequence number of the last collective that this rank has entered. The first is 1. */
    public static final int GROUP_ENTERED_AT = 8;

    public static final int GROUP_SIZE_AT = 16;
    public static final int GROUP_NAME_AT = 24;
    public static final int GROUP_NAME_BYTES = GROUP_BYTES - GROUP_NAME_AT;

    public static final int PENDING_AT = GROUPS_AT + GROUPS * GROUP_BYTES;
    public static final int PENDING = 16;
    public static final int PENDING_BYTES = 128;

    public static final int FINISHED_AT = PENDING_AT + PENDING * PENDING_BYTES;
    public static final int FINISHED = 256;
    public static final int FINISHED_BYTES = 64;

    public static final int BYTES = FINISHED_AT + FINISHED * FINISHED_BYTES;

    /** A call's fields of 64 bits. The start is stored last. */
    public static final int CALL_START_NS_AT = 0;

    public static final int CALL_END_NS_AT = 8;

    /** The group's id, or 0 if it is not known. */
    public static final int CALL_GROUP_AT = 16;

    /** A collective's sequence number, or a message's tag; a negative tag means any. */
    public static final int CALL_SEQUENCE_OR_TAG_AT = 24;

    /** Of a collective, a size that is equal at all members if their calls match; 0 if there is none. */
    public static final int CALL_BYTES_AT = 32;

    /** A call's fields of 16 bits. The origin started what the call waits for; in a blocking call it is the operation. */
    public static final int CALL_OPERATION_AT = 40;

    public static final int CALL_ORIGIN_AT = 42;
    public static final int CALL_KIND_AT = 44;
    public static final int CALL_FAILED_AT = 46;
    public static final int CALL_PEER_COUNT_AT = 48;

    /** 32 bits each: the ranks that the call waits for, and none if it may be any. A collective lists its root. */
    public static final int CALL_PEERS_AT = 52;

    public static final int MAX_PEERS = (PENDING_BYTES - CALL_PEERS_AT) / Integer.BYTES;

    public static final int KIND_OTHER = 0;
    public static final int KIND_COLLECTIVE = 1;
    public static final int KIND_SEND = 2;
    public static final int KIND_RECEIVE = 3;

    private RankRecord() {}
}
