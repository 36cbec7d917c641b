package io.commjob.collectives.algorithm.rooted;

import io.commjob.collectives.algorithm.Algorithm;
import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.Dissemination;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.algorithm.Slicing;
import io.commjob.collectives.algorithm.Steps;

/**
 * Broadcast along a chain of the pods, with the slices as a pipeline.
 *
 * <p>Cost: each pod sends and receives the block at most once; the pipeline takes pods - 1 steps to fill; one barrier.
 */
public record ChainBroadcast(long piece) implements Algorithm {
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
        int place = Steps.fromRoot(call);
        int holder = place == 0 ? call.placement().memberOf(call.root()) : 0;
        long data;
        if (place == 0) {
            data = Steps.input(call, schedule, holder, 0, offset, bytes);
        } else {
            data = Steps.output(call, schedule, holder, 0, offset, bytes);
            schedule.await(schedule.receive(Steps.podAt(call, -1), 0, data, bytes));
        }
        if (place + 1 < call.placement().pods()) {
            schedule.send(Steps.podAt(call, 1), 0, data, bytes);
        }
        Steps.share(call, schedule, data, holder, 0, offset, bytes);
    }
}
