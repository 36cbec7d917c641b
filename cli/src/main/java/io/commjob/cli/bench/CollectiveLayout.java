package io.commjob.cli.bench;

import io.commjob.client.Blocks;
import io.commjob.client.Buffer;
import io.commjob.client.Communicator;
import io.commjob.client.Op;
import java.util.List;
import java.util.stream.IntStream;

/** One rank's buffer sizes, call and expected output for a collective of one size. */
final class CollectiveLayout {
    static final int ROOT = 0;

    /**
     * A range of the output, in elements.
     *
     * @param start where it begins in the input pattern or, for a reduction, in the reduced one
     */
    record Piece(long offset, long count, long start) {}

    private final Collective collective;
    private final int rank;
    private final int ranks;
    private final long total;
    private final Blocks blocks;

    /** Rounds the elements to a whole number for each rank, where the collective has blocks. */
    CollectiveLayout(Collective collective, int rank, int ranks, long elements) {
        this.collective = collective;
        this.rank = rank;
        this.ranks = ranks;
        total = collective.hasBlocks() && elements > 0 ? Math.max(1, elements / ranks) * ranks : elements;
        blocks = blocksOf(rank);
    }

    /** The length of the largest buffer at any rank. */
    long total() {
        return total;
    }

    long inputCount() {
        return switch (collective) {
            case GATHER, GATHERV, ALLGATHER, ALLGATHERV -> blocks.count(rank);
            case BROADCAST, SCATTER, SCATTERV -> rank == ROOT ? total : 0;
            default -> total;
        };
    }

    long outputCount() {
        return switch (collective) {
            case SCATTER, SCATTERV, REDUCESCATTER, REDUCESCATTERV -> blocks.count(rank);
            case REDUCE, GATHER, GATHERV -> rank == ROOT ? total : 0;
            case BROADCAST -> rank == ROOT ? 0 : total;
            default -> total;
        };
    }

    /** For a call in place, the offset of a buffer of this length within the longer buffer. */
    long offsetInPlace(long count) {
        return count == 0 || count == Math.max(inputCount(), outputCount()) ? 0 : blocks.offset(rank);
    }

    /** How many ranks, from the first on, go into this rank's result. */
    int ranksReduced() {
        return switch (collective) {
            case SCAN -> rank + 1;
            case EXSCAN -> rank;
            default -> collective.reduces() ? ranks : 1;
        };
    }

    List<Piece> expected() {
        if (outputCount() == 0 || ranksReduced() == 0) {
            return List.of();
        }
        return switch (collective) {
            case GATHER, GATHERV, ALLGATHER, ALLGATHERV ->
                IntStream.range(0, ranks).mapToObj(from -> blockFrom(from, 0)).toList();
            case ALLTOALL, ALLTOALLV ->
                IntStream.range(0, ranks)
                        .mapToObj(from -> blockFrom(from, blocksOf(from).offset(rank)))
                        .toList();
            case SCATTER, SCATTERV, REDUCESCATTER, REDUCESCATTERV ->
                List.of(new Piece(0, blocks.count(rank), blocks.offset(rank)));
            default -> List.of(new Piece(0, total, 0));
        };
    }

    void call(Communicator world, Buffer input, Buffer output, Op op) {
        switch (collective) {
            case BARRIER -> world.barrier();
            case BROADCAST -> world.broadcast(rank == ROOT ? input : output, ROOT);
            case REDUCE -> world.reduce(input, output, op, ROOT);
            case ALLREDUCE -> world.allReduce(input, output, op);
            case GATHER -> world.gather(input, output, ROOT);
            case GATHERV -> world.gatherV(input, output, blocks, ROOT);
            case SCATTER -> world.scatter(input, output, ROOT);
            case SCATTERV -> world.scatterV(input, blocks, output, ROOT);
            case ALLGATHER -> world.allGather(input, output);
            case ALLGATHERV -> world.allGatherV(input, output, blocks);
            case REDUCESCATTER -> world.reduceScatter(input, output, op);
            case REDUCESCATTERV -> world.reduceScatterV(input, blocks, output, op);
            case ALLTOALL -> world.allToAll(input, output);
            case ALLTOALLV -> world.allToAllV(input, blocks, output, blocks);
            case SCAN -> world.scan(input, output, op);
            case EXSCAN -> world.exclusiveScan(input, output, op);
        }
    }

    private Piece blockFrom(int sender, long sendersOffset) {
        return new Piece(blocks.offset(sender), blocks.count(sender), ReferenceData.startOf(sender) + sendersOffset);
    }

    /** Uneven blocks alternate between short and long. In an all-to-all, two ranks exchange blocks of equal length. */
    private Blocks blocksOf(int owner) {
        long even = total / ranks;
        long skew = collective.hasUnevenBlocks() ? (even + 1) / 2 : 0;
        int rotation = collective == Collective.ALLTOALLV ? owner : 0;
        return Blocks.of(IntStream.range(0, ranks)
                .map(block -> (block + rotation) % ranks)
                .mapToLong(position -> position % 2 == 1 ? even + skew : position == ranks - 1 ? even : even - skew)
                .toArray());
    }
}
