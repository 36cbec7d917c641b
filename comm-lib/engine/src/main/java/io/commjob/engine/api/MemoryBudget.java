package io.commjob.engine.api;

/** All the memory that an engine uses for data beside the pod's shared volume. It does not grow with the calls. */
public final class MemoryBudget {
    /** For messages that arrive before their receive, from all pods together. As much again may be waiting to be sent. */
    public static final int EAGER_BYTES = 16 << 20;

    private static final long MIB = 1 << 20;

    private MemoryBudget() {}

    /** For the slices of all calls. */
    public static long sliceBytes(int ranks) {
        return (16 + 2L * ranks) * MIB;
    }

    /** For one slice of the call whose turn it is: its scratch space, and each rank's data both widened and staged. */
    public static long reserveBytes(int ranks) {
        return (8 + 3L * ranks) * MIB;
    }

    public static long totalBytes(int ranks) {
        return sliceBytes(ranks) + reserveBytes(ranks) + 2L * EAGER_BYTES;
    }
}
