package io.commjob.collectives.algorithm;

import java.util.Locale;

/** The collective operations. Those that end in V take a count for each rank. */
public enum Kind {
    BARRIER,
    BROADCAST,
    REDUCE,
    ALLREDUCE,
    GATHER,
    GATHERV,
    SCATTER,
    SCATTERV,
    ALLGATHER,
    ALLGATHERV,
    REDUCESCATTER,
    REDUCESCATTERV,
    ALLTOALL,
    ALLTOALLV,
    SCAN,
    EXSCAN;

    public boolean hasRoot() {
        return switch (this) {
            case BROADCAST, REDUCE, GATHER, GATHERV, SCATTER, SCATTERV -> true;
            default -> false;
        };
    }

    public boolean reduces() {
        return switch (this) {
            case REDUCE, ALLREDUCE, REDUCESCATTER, REDUCESCATTERV, SCAN, EXSCAN -> true;
            default -> false;
        };
    }

    /** The name in messages, metrics and the algorithm table. */
    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
