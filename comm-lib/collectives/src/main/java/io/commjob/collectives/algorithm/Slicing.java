package io.commjob.collectives.algorithm;

/** The memory limits of a slice, and the arithmetic of cutting blocks into pieces that stay within them. */
public final class Slicing {
    /** The most that a slice may declare of one member's input and output together. */
    public static final long MAX_MEMBER_BYTES = 2 << 20;

    /** The most scratch memory that a slice may declare. */
    public static final long MAX_SCRATCH_BYTES = 8 << 20;

    /** One such piece of input and one of output reach a member's limit. */
    public static final long MAX_PIECE_BYTES = MAX_MEMBER_BYTES / 2;

    /** The size of the widest element. Pieces are multiples of it, so that none splits an element. */
    public static final long MIN_PIECE_BYTES = 8;

    private static final long CACHE_LINE_BYTES = 64;

    private Slicing() {}

    /** The wanted size, or if that exceeds the limit, the largest aligned size that does not. */
    public static long piece(long wanted, long limit) {
        if (wanted <= limit) {
            return wanted;
        }
        return limit & -(limit >= CACHE_LINE_BYTES ? CACHE_LINE_BYTES : MIN_PIECE_BYTES);
    }

    /** The piece for a member that has a block for every rank in one buffer, and one block in the other. */
    public static long pieceOfEveryRank(Collective call, long wanted) {
        return piece(wanted, MAX_MEMBER_BYTES / (call.placement().ranks() + 1));
    }

    /** The piece of an allreduce that is cut into one chunk for each pod. */
    public static long pieceOfChunks(Collective call, long wantedChunk) {
        return Math.min(wantedChunk * call.placement().pods(), MAX_PIECE_BYTES);
    }

    /** Where a pod's chunk starts in a piece of {@code bytes}; the number of pods gives the end of the last. */
    public static long chunkStart(Collective call, long bytes, int pod) {
        int width = call.type().bytes();
        return bytes / width * pod / call.placement().pods() * width;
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
