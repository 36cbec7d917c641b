package io.commjob.collectives.algorithm.rooted;

import io.commjob.collectives.algorithm.Algorithm;
import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.Dissemination;
import io.commjob.collectives.algorithm.Placement;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.algorithm.Slicing;
import io.commjob.collectives.algorithm.Steps;

/**
 * Reduce along a chain of the pods that ends at the root's, with the slices as a pipeline.
 *
 * <p>Cost: each pod sends and receives the block at most once; the pipeline takes pods - 1 steps to fill; one barrier.
 */
public record ChainReduce(long piece) implements Algorithm {
    @Override
    public long slices(Collective call) {
        return Slicing.count(call.blockBytes(), piece);
    }

    @Override
    public void plan(Collective call, long slice, Schedule schedule) {
        if (slice == 0) {
            Dissemination.synchronise(call, schedule);
        }
        long offset = slice * piece;
        long bytes = Slicing.length(call.blockBytes(), offset, piece);
        Placement placement = call.placement();
        int place = Steps.fromRoot(call);
        long incoming = Steps.NONE;
        if (place + 1 < placement.pods()) {
            incoming = schedule.scratch(bytes);
            schedule.await(schedule.receive(Steps.podAt(call, 1), 0, incoming, bytes));
        }

        if (place == 0) {
            long result = Steps.output(call, schedule, placement.memberOf(call.root()), 0, offset, bytes);
            Steps.reduceInputs(call, schedule, result, 0, offset, bytes, incoming);
            Steps.average(call, schedule, result, bytes, placement.ranks());
        } else if (incoming == Steps.NONE) {
            long room = schedule.scratch(Steps.members(call) == 1 ? 0 : bytes);
            schedule.send(Steps.podAt(call, -1), 0, Steps.contribution(call, schedule, room, offset, bytes), bytes);
        } else {
            Steps.reduceInputs(call, schedule, incoming, 0, offset, bytes, incoming);
            schedule.send(Steps.podAt(call, -1), 0, incoming, bytes);
        }
    }
}
