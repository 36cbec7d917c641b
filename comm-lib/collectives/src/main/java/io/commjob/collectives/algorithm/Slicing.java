package io.commjob.collectives.algorithm;

/** The bounds on a slice, and the arithmetic of cutting blocks into pieces that keep to them. */
public final class Slicing {
    /** The most that a slice may declare of one member's input and output together. */
    public static final long MEMBER_BYTES = 2 << 20;

    /** The most scratch memory that a slice may declare. */
    public static final long SCRATCH_BYTES = 8 << 20;

    /** The largest piece: one of input and one of output fill a member's share. */
    public static final long LARGEST_PIECE = MEMBER_BYTES / 2;

    /** The size of the widest element. Pieces are multiples of it, so that none splits an element. */
    public static final long SMALLEST_PIECE = 8;

    private static final long CACHE_LINE = 64;

    private Slicing() {}

    /** The wanted piece, or the largest under a limit. */
    public static long piece(long wanted, long limit) {
        if (wanted <= limit) {
            return wanted;
        }
        return limit & -(limit >= CACHE_LINE ? CACHE_LINE : SMALLEST_PIECE);
    }

    /** The piece for a slice that covers the same part of every rank's block, and of one more. */
    public static long pieceOfEveryRank(Collective call, long wanted) {
        return piece(wanted, MEMBER_BYTES / (call.placement().ranks() + 1));
    }

    /** How many pieces a block has; an empty block has one. */
    public static long count(long blockBytes, long piece) {
        return Math.max(1, Math.ceilDiv(blockBytes, piece));
    }

    /** The size of the piece that starts at an offset; 0 beyond the block's end. */
    public static long length(long blockBytes, long offset, long piece) {
        return Math.clamp(blockBytes - offset, 0, piece);
    }
}
