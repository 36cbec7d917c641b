package io.commjob.collectives.algorithm.rooted;

import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.Dissemination;
import io.commjob.collectives.algorithm.PiecewiseAlgorithm;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.algorithm.Steps;

/**
 * Pipelined broadcast along a chain. Each pod receives a slice from the pod before it, forwards it to the next, and
 * copies it to its other members.
 *
 * <p>Cost: each pod sends and receives the block at most once; the pipeline takes pods - 1 steps to fill; one barrier.
 */
public record ChainBroadcast(long wantedPiece) implements PiecewiseAlgorithm {
    @Override
    public void planPiece(Collective call, Schedule schedule, long offset, long bytes) {
        if (offset == 0) {
            Dissemination.barrier(call, schedule);
        }
        int relative = Steps.relativePod(call);
        int holder = relative == 0 ? call.placement().memberOf(call.root()) : 0;
        long data;
        if (relative == 0) {
            data = Steps.input(call, schedule, holder, 0, offset, bytes);
        } else {
            data = Steps.output(call, schedule, holder, 0, offset, bytes);
            schedule.await(schedule.receive(Steps.podAt(call, -1), 0, data, bytes));
        }
        if (relative + 1 < call.placement().pods()) {
            schedule.send(Steps.podAt(call, 1), 0, data, bytes);
        }
        Steps.fanOut(call, schedule, data, holder, 0, offset, bytes);
    }
}
