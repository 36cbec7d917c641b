package io.commjob.collectives.algorithm.rooted;

import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.Dissemination;
import io.commjob.collectives.algorithm.PiecewiseAlgorithm;
import io.commjob.collectives.algorithm.Placement;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.algorithm.Steps;

/**
 * Pipelined reduce along a chain that ends at the root's pod. Each pod receives a slice of partial results, combines
 * its members' inputs with it, and forwards it.
 *
 * <p>Cost: each pod sends and receives the block at most once; the pipeline takes pods - 1 steps to fill; one barrier.
 */
public record ChainReduce(long wantedPiece) implements PiecewiseAlgorithm {
    @Override
    public void planPiece(Collective call, Schedule schedule, long offset, long bytes) {
        if (offset == 0) {
            Dissemination.barrier(call, schedule);
        }
        Placement placement = call.placement();
        int relative = Steps.relativePod(call);
        long incoming = Steps.NONE;
        if (relative + 1 < placement.pods()) {
            incoming = schedule.scratch(bytes);
            schedule.await(schedule.receive(Steps.podAt(call, 1), 0, incoming, bytes));
        }

        if (relative == 0) {
            long result = Steps.output(call, schedule, placement.memberOf(call.root()), 0, offset, bytes);
            Steps.reduceInputs(call, schedule, result, 0, offset, bytes, incoming);
            Steps.average(call, schedule, result, bytes);
        } else if (incoming == Steps.NONE) {
            long sum = schedule.scratch(Steps.members(call) == 1 ? 0 : bytes);
            schedule.send(Steps.podAt(call, -1), 0, Steps.contribution(call, schedule, sum, offset, bytes), bytes);
        } else {
            Steps.reduceInputs(call, schedule, incoming, 0, offset, bytes, incoming);
            schedule.send(Steps.podAt(call, -1), 0, incoming, bytes);
        }
    }
}
