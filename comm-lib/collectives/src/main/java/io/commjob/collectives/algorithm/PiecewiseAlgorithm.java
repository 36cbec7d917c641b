package io.commjob.collectives.algorithm;

/** An algorithm that cuts every block into pieces of one size. Slice n moves piece n of all the blocks. */
public interface PiecewiseAlgorithm extends Algorithm {
    /** The slice size that the algorithm table asks for. */
    long wantedPiece();

    /** Plans the slice that covers {@code bytes} from {@code offset} on in each block, or less in a shorter block. */
    void planPiece(Collective call, Schedule schedule, long offset, long bytes);

    /** The size of a piece. It is smaller than wanted where a slice would otherwise exceed its memory limits. */
    default long piece(Collective call) {
        return switch (call.kind()) {
            case BROADCAST, REDUCE, ALLREDUCE, SCAN, EXSCAN -> wantedPiece();
            default -> Slicing.pieceOfEveryRank(call, wantedPiece());
        };
    }

    @Override
    default long slices(Collective call) {
        return Slicing.count(call.blockBytes(), piece(call));
    }

    @Override
    default void plan(Collective call, long slice, Schedule schedule) {
        long piece = piece(call);
        long offset = slice * piece;
        planPiece(call, schedule, offset, Slicing.length(call.blockBytes(), offset, piece));
    }
}
