package io.commjob.cli.bench;

import java.util.Locale;

/** The calls that can be measured. Rank 0 is the root. */
enum Collective {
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

    boolean reduces() {
        return switch (this) {
            case REDUCE, ALLREDUCE, REDUCESCATTER, REDUCESCATTERV, SCAN, EXSCAN -> true;
            default -> false;
        };
    }

    /** Whether the size is that of a buffer with one block for each rank. */
    boolean hasBlocks() {
        return switch (this) {
            case BARRIER, BROADCAST, REDUCE, ALLREDUCE, SCAN, EXSCAN -> false;
            default -> true;
        };
    }

    boolean hasUnevenBlocks() {
        return switch (this) {
            case GATHERV, SCATTERV, ALLGATHERV, REDUCESCATTERV, ALLTOALLV -> true;
            default -> false;
        };
    }

    /** What the busiest link must carry for each byte of the size, as nccl-tests define it. */
    double busFactor(int ranks) {
        double othersShare = (ranks - 1.0) / ranks;
        if (this == ALLREDUCE) {
            return 2 * othersShare;
        }
        return hasBlocks() ? othersShare : 1;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
