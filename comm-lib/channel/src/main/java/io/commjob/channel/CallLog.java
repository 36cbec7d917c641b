package io.commjob.channel;

/**
 * The part of a session file in which the client records the calls that it has finished without the sidecar. Recording
 * never waits: the totals count every call, and a new entry overwrites the oldest. Since channel version 2.
 *
 * <pre>
 * written, 64 bits and stored last
 * totals   for each kind of collective: bytes | nanoseconds | calls in each bucket of durations, all of 64 bits
 * entries  communicator, 32 bits | kind, 32 bits | bytes | earlier calls in the mailboxes | start | end
 * </pre>
 *
 * Times are nanoseconds of {@code CLOCK_MONOTONIC}.
 */
public final class CallLog {
    public static final int WRITTEN_AT = SessionLayout.CALL_LOG_AT;

    public static final int TOTALS_AT = WRITTEN_AT + 128;
    public static final int KINDS = 16;
    public static final int TOTALS_BYTES = 128;
    public static final int TOTAL_BYTES_AT = 0;
    public static final int TOTAL_NS_AT = 8;
    public static final int BUCKETS_AT = 16;

    /** Each bucket's upper bound is four times the one before, and the last has none. */
    public static final int BUCKETS = 14;

    public static final int FIRST_BUCKET_NS = 4000;

    public static final int ENTRIES_AT = TOTALS_AT + KINDS * TOTALS_BYTES;
    public static final int ENTRIES = 512;
    public static final int ENTRY_BYTES = 40;
    public static final int COMMUNICATOR_AT = 0;
    public static final int KIND_AT = 4;
    public static final int BYTES_AT = 8;
    public static final int FINISHED_BEFORE_AT = 16;
    public static final int START_NS_AT = 24;
    public static final int END_NS_AT = 32;

    private CallLog() {}

    public static int bucketOf(long durationNs) {
        int bucket = 0;
        while (bucket < BUCKETS - 1 && durationNs > (long) FIRST_BUCKET_NS << (2 * bucket)) {
            bucket++;
        }
        return bucket;
    }

    public static long entryAt(long number) {
        return ENTRIES_AT + (number & (ENTRIES - 1)) * ENTRY_BYTES;
    }
}
