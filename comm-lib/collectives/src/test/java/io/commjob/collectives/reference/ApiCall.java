package io.commjob.collectives.reference;

import io.commjob.client.Blocks;
import io.commjob.client.Buffer;
import io.commjob.client.Communicator;
import io.commjob.client.Op;
import io.commjob.client.Request;
import java.util.stream.IntStream;

/** One rank's part of a scenario, as a call of the public API. A buffer that the rank has no use for is null. */
final class ApiCall {
    private final Scenario scenario;
    private final Communicator ranks;
    private final Buffer input;
    private final Buffer output;
    private final Blocks inputBlocks;
    private final Blocks outputBlocks;
    private final Op op;
    private final int root;

    /** Whether to use the form of a reduction that takes one buffer. */
    private final boolean oneBuffer;

    ApiCall(Scenario scenario, Communicator ranks, Buffer input, Buffer output) {
        this.scenario = scenario;
        this.ranks = ranks;
        this.input = input;
        this.output = output;
        int rank = ranks.rank();
        inputBlocks = Blocks.of(
                blocks().mapToLong(block -> scenario.inputCount(rank, block)).toArray(),
                blocks().mapToLong(block -> scenario.inputOffset(rank, block)).toArray());
        outputBlocks = Blocks.of(
                blocks().mapToLong(block -> scenario.outputCount(rank, block)).toArray(),
                blocks().mapToLong(block -> scenario.outputOffset(rank, block)).toArray());
        op = Op.valueOf(scenario.operator().name());
        root = scenario.root();
        oneBuffer = (output == null || scenario.isInPlace(rank)) && scenario.choice(2, 5, rank) == 0;
    }

    void run() {
        switch (scenario.kind()) {
            case BARRIER -> ranks.barrier();
            case BROADCAST -> ranks.broadcast(input != null ? input : output, root);
            case REDUCE -> {
                if (oneBuffer) {
                    ranks.reduce(input, op, root);
                } else {
                    ranks.reduce(input, output, op, root);
                }
            }
            case ALLREDUCE -> {
                if (oneBuffer) {
                    ranks.allReduce(input, op);
                } else {
                    ranks.allReduce(input, output, op);
                }
            }
            case GATHER -> ranks.gather(input, output, root);
            case GATHERV -> ranks.gatherV(input, output, outputBlocks, root);
            case SCATTER -> ranks.scatter(input, output, root);
            case SCATTERV -> ranks.scatterV(input, inputBlocks, output, root);
            case ALLGATHER -> ranks.allGather(input, output);
            case ALLGATHERV -> ranks.allGatherV(input, output, outputBlocks);
            case REDUCESCATTER -> ranks.reduceScatter(input, output, op);
            case REDUCESCATTERV -> ranks.reduceScatterV(input, inputBlocks, output, op);
            case ALLTOALL -> ranks.allToAll(input, output);
            case ALLTOALLV -> ranks.allToAllV(input, inputBlocks, output, outputBlocks);
            case SCAN -> ranks.scan(input, output, op);
            case EXSCAN -> ranks.exclusiveScan(input, output != null ? output : unusedOutput(), op);
        }
    }

    Request start() {
        return switch (scenario.kind()) {
            case BARRIER -> ranks.barrierAsync();
            case BROADCAST -> ranks.broadcastAsync(input != null ? input : output, root);
            case REDUCE -> oneBuffer ? ranks.reduceAsync(input, op, root) : ranks.reduceAsync(input, output, op, root);
            case ALLREDUCE -> oneBuffer ? ranks.allReduceAsync(input, op) : ranks.allReduceAsync(input, output, op);
            case GATHER -> ranks.gatherAsync(input, output, root);
            case GATHERV -> ranks.gatherVAsync(input, output, outputBlocks, root);
            case SCATTER -> ranks.scatterAsync(input, output, root);
            case SCATTERV -> ranks.scatterVAsync(input, inputBlocks, output, root);
            case ALLGATHER -> ranks.allGatherAsync(input, output);
            case ALLGATHERV -> ranks.allGatherVAsync(input, output, outputBlocks);
            case REDUCESCATTER -> ranks.reduceScatterAsync(input, output, op);
            case REDUCESCATTERV -> ranks.reduceScatterVAsync(input, inputBlocks, output, op);
            case ALLTOALL -> ranks.allToAllAsync(input, output);
            case ALLTOALLV -> ranks.allToAllVAsync(input, inputBlocks, output, outputBlocks);
            case SCAN -> ranks.scanAsync(input, output, op);
            case EXSCAN -> ranks.exclusiveScanAsync(input, output != null ? output : unusedOutput(), op);
        };
    }

    /** Rank 0 of an exclusive scan may give none, or one that must stay as it is. */
    private Buffer unusedOutput() {
        return scenario.inPlace() ? input : null;
    }

    private IntStream blocks() {
        return IntStream.range(0, scenario.ranks());
    }
}
