package io.commjob.collectives.algorithm.unrooted;

import io.commjob.collectives.algorithm.Algorithm;
import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.RingOrder;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.algorithm.Slicing;
import io.commjob.collectives.algorithm.Steps;

/**
 * Reduce-scatter by recursive halving, for any number of pods. While a pod holds sums for {@code span} pods, counted
 * around the ring from itself, it sends those from {@code skip} on, the largest power of two below that, to the pod
 * {@code skip} ahead, and combines what comes from the pod as far behind with its first ones.
 *
 * <p>Cost: ceil(log2 pods) messages a slice, which carry as many bytes as the other pods' blocks have.
 */
public record HalvingReduceScatter(long wantedPiece) implements Algorithm {
    @Override
    public long slices(Collective call) {
        return Slicing.count(call.blockBytes(), Slicing.pieceOfEveryRank(call, wantedPiece));
    }

    @Override
    public void plan(Collective call, long slice, Schedule schedule) {
        long piece = Slicing.pieceOfEveryRank(call, wantedPiece);
        long offset = slice * piece;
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
                PackedSums.reduce(
                        call,
                        schedule,
                        sums + RingOrder.bytesIn(call, 0, fresh, offset, piece),
                        Steps.NONE,
                        fresh,
                        span,
                        offset,
                        piece);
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
