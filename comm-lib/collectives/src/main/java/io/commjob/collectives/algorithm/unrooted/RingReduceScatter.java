package io.commjob.collectives.algorithm.unrooted;

import io.commjob.collectives.algorithm.Algorithm;
import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.RingOrder;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.algorithm.Slicing;
import io.commjob.collectives.algorithm.Steps;

/**
 * Reduce-scatter around a ring. The sums for each pod start at its neighbour, and gather every pod's contribution on
 * their way round to it.
 *
 * <p>Cost: pods - 1 messages a slice, all to one neighbour, which carry the other pods' blocks once.
 */
public record RingReduceScatter(long wantedPiece) implements Algorithm {
    @Override
    public long slices(Collective call) {
        return Slicing.count(call.blockBytes(), Slicing.pieceOfEveryRank(call, wantedPiece));
    }

    @Override
    public void plan(Collective call, long slice, Schedule schedule) {
        long piece = Slicing.pieceOfEveryRank(call, wantedPiece);
        long offset = slice * piece;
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
            schedule.send(
                    Steps.podAt(call, 1),
                    Steps.podAt(call, pod),
                    sums,
                    RingOrder.bytesIn(call, pod, pod + 1, offset, piece));
            arrived = schedule.step(receive).target;
            schedule.await(receive++);
        }
        PackedSums.finish(call, schedule, Steps.NONE, arrived, offset, piece);
    }
}
