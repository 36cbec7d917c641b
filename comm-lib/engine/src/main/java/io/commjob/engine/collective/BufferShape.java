package io.commjob.engine.collective;

import io.commjob.collectives.algorithm.Kind;

/** What a collective's input or output holds at one rank. */
enum BufferShape {
    NOTHING,
    ONE_BLOCK,
    BLOCK_PER_RANK;

    static BufferShape ofInput(Kind kind, boolean root) {
        return switch (kind) {
            case BARRIER -> NOTHING;
            case BROADCAST -> root ? ONE_BLOCK : NOTHING;
            case SCATTER, SCATTERV -> root ? BLOCK_PER_RANK : NOTHING;
            case REDUCESCATTER, REDUCESCATTERV, ALLTOALL, ALLTOALLV -> BLOCK_PER_RANK;
            case REDUCE, ALLREDUCE, GATHER, GATHERV, ALLGATHER, ALLGATHERV, SCAN, EXSCAN -> ONE_BLOCK;
        };
    }

    /** For a kind without a root, rank 0 counts as the root. */
    static BufferShape ofOutput(Kind kind, boolean root) {
        return switch (kind) {
            case BARRIER -> NOTHING;
            case BROADCAST, EXSCAN -> root ? NOTHING : ONE_BLOCK;
            case REDUCE -> root ? ONE_BLOCK : NOTHING;
            case GATHER, GATHERV -> root ? BLOCK_PER_RANK : NOTHING;
            case ALLGATHER, ALLGATHERV, ALLTOALL, ALLTOALLV -> BLOCK_PER_RANK;
            case ALLREDUCE, SCATTER, SCATTERV, REDUCESCATTER, REDUCESCATTERV, SCAN -> ONE_BLOCK;
        };
    }

    static boolean hasTables(Kind kind) {
        return switch (kind) {
            case GATHERV, SCATTERV, ALLGATHERV, REDUCESCATTERV, ALLTOALLV -> true;
            default -> false;
        };
    }
}
