package io.commjob.collectives.algorithm;

/**
 * An order of all ranks: this pod's members, then the next pod's, and so on around the ring. When blocks are packed in
 * this order, those of consecutive pods are contiguous and can be sent as one message.
 */
public final class RingOrder {
    private RingOrder() {}

    /** How many ranks the first {@code pods} pods hold, which is the position of the next pod's first member. */
    public static int ranksIn(Collective call, int pods) {
        Placement placement = call.placement();
        int end = call.pod() + pods;
        int before = end <= placement.pods()
                ? placement.ranksBefore(end)
                : placement.ranks() + placement.ranksBefore(end - placement.pods());
        return before - placement.ranksBefore(call.pod());
    }

    public static int rankAt(Collective call, int position) {
        Placement placement = call.placement();
        return placement.rankInPodOrder((placement.ranksBefore(call.pod()) + position) % placement.ranks());
    }

    /** The size of a piece of a rank's block, in an allgather or a reduce-scatter. */
    public static long length(Collective call, int rank, long offset, long piece) {
        long block = switch (call.kind()) {
            case ALLGATHERV -> call.outputBytes(0, rank);
            case REDUCESCATTERV -> call.inputBytes(0, rank);
            default -> call.blockBytes();
        };
        return Slicing.length(block, offset, piece);
    }

    /** The packed size of the pieces of the pods from {@code first} to before {@code end}. */
    public static long bytesIn(Collective call, int first, int end, long offset, long piece) {
        int from = ranksIn(call, first);
        int to = ranksIn(call, end);
        if (call.kind() != Kind.ALLGATHERV && call.kind() != Kind.REDUCESCATTERV) {
            return (to - from) * Slicing.length(call.blockBytes(), offset, piece);
        }
        long bytes = 0;
        for (int position = from; position < to; position++) {
            bytes += length(call, rankAt(call, position), offset, piece);
        }
        return bytes;
    }
}
