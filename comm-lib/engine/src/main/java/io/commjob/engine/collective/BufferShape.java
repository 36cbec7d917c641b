package io.commjob.engine.collective;

import io.commjob.collectives.algorithm.Kind;
import io.commjob.engine.call.Operand;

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

    /** The size of a rank's block in a buffer of this shape. Without a table, all blocks have {@code equalBytes}. */
    long blockBytes(Operand buffer, int rank, long equalBytes) {
        return this != BLOCK_PER_RANK ? buffer.bytes : buffer.table != null ? buffer.table[2 * rank] : equalBytes;
    }

    long blockOffset(Operand buffer, int rank, long equalBytes) {
        return this != BLOCK_PER_RANK ? 0 : buffer.table != null ? buffer.table[2 * rank + 1] : rank * equalBytes;
    }

    static boolean hasTables(Kind kind) {
        return switch (kind) {
            case GATHERV, SCATTERV, ALLGATHERV, REDUCESCATTERV, ALLTOALLV -> true;
            default -> false;
        };
    }
}
