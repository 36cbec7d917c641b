package io.commjob.collectives.algorithm.unrooted;

import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.PiecewiseAlgorithm;
import io.commjob.collectives.algorithm.RingOrder;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.algorithm.Steps;

/**
 * Reduce-scatter by recursive halving, for any number of pods. In each round a pod is responsible for the blocks of
 * {@code span} pods, counted around the ring from itself; {@code skip} is the largest power of two below that. It sends
 * the partial sums from {@code skip} on to the pod {@code skip} ahead, and combines those from the pod {@code skip}
 * behind with its first ones.
 *
 * <p>Cost: ceil(log2 pods) messages per slice, which carry as many bytes as the other pods' blocks have.
 */
public record HalvingReduceScatter(long wantedPiece) implements PiecewiseAlgorithm {
    @Override
    public void planPiece(Collective call, Schedule schedule, long offset, long piece) {
        int pods = call.placement().pods();
        if (pods == 1) {
            PackedSums.finish(call, schedule, Steps.NONE, Steps.NONE, offset, piece);
            return;
        }
        int receive = schedule.steps();
        for (int span = pods, skip; span > 1; span = skip) {
            skip = Integer.highestOneBit(span - 1);
            long bytes = RingOrder.bytesIn(call, 0, span - skip, offset, piece);
            schedule.receive(Steps.podAt(call, -skip), 0, schedule.scratch(bytes), bytes);
        }

        // Partial sums are kept only between rounds, so a single round needs no memory for them.
        long sums = pods == 2 ? Steps.NONE : schedule.scratch(RingOrder.bytesIn(call, 0, pods, offset, piece));
        // How many pods have sums so far; the others' are still in the inputs.
        int summed = 0;
        for (int span = pods, skip; span > 1; span = skip) {
            skip = Integer.highestOneBit(span - 1);
            int kept = span - skip;
            long outgoing;
            if (kept == 1 && summed <= skip) {
                outgoing = PackedSums.contribution(call, schedule, skip, offset, piece);
            } else {
                int fresh = Math.max(skip, summed);
                long target = sums + RingOrder.bytesIn(call, 0, fresh, offset, piece);
                PackedSums.reduce(call, schedule, target, Steps.NONE, fresh, span, offset, piece);
                outgoing = sums + RingOrder.bytesIn(call, 0, skip, offset, piece);
            }
            schedule.send(Steps.podAt(call, skip), 0, outgoing, RingOrder.bytesIn(call, skip, span, offset, piece));

            long arrived = schedule.step(receive).target;
            schedule.await(receive++);
            if (skip == 1) {
                PackedSums.finish(call, schedule, sums, arrived, offset, piece);
            } else {
                summed = Math.min(summed, kept);
                long bytes = RingOrder.bytesIn(call, 0, summed, offset, piece);
                Steps.combine(schedule, sums, sums, arrived, bytes);
                PackedSums.reduce(call, schedule, sums + bytes, arrived + bytes, summed, kept, offset, piece);
                summed = kept;
            }
        }
    }
}
