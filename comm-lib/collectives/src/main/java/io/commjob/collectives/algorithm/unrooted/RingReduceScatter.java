package io.commjob.collectives.algorithm.unrooted;

import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.PiecewiseAlgorithm;
import io.commjob.collectives.algorithm.RingOrder;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.algorithm.Steps;

/**
 * Ring reduce-scatter. The partial sums for a pod start at the pod after it and go around the ring. Each pod on the way
 * adds its members' inputs.
 *
 * <p>Cost: pods - 1 messages per slice, all to one neighbour, which carry the other pods' blocks once.
 */
public record RingReduceScatter(long wantedPiece) implements PiecewiseAlgorithm {
    @Override
    public void planPiece(Collective call, Schedule schedule, long offset, long piece) {
        int pods = call.placement().pods();
        int receive = schedule.steps();
        for (int pod = pods - 2; pod >= 0; pod--) {
            long bytes = RingOrder.bytesIn(call, pod, pod + 1, offset, piece);
            schedule.receive(Steps.podAt(call, -1), Steps.podAt(call, pod), schedule.scratch(bytes), bytes);
        }

        long arrived = Steps.NONE;
        for (int pod = pods - 1; pod > 0; pod--) {
            long sums = arrived;
            if (arrived == Steps.NONE) {
                sums = PackedSums.contribution(call, schedule, pod, offset, piece);
            } else {
                PackedSums.reduce(call, schedule, sums, arrived, pod, pod + 1, offset, piece);
            }
            long bytes = RingOrder.bytesIn(call, pod, pod + 1, offset, piece);
            schedule.send(Steps.podAt(call, 1), Steps.podAt(call, pod), sums, bytes);
            arrived = schedule.step(receive).target;
            schedule.await(receive++);
        }
        PackedSums.finish(call, schedule, Steps.NONE, arrived, offset, piece);
    }
}
