package io.commjob.collectives.algorithm.unrooted;

import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.PiecewiseAlgorithm;
import io.commjob.collectives.algorithm.RingOrder;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.algorithm.Steps;

/**
 * Ring allgather. Each pod sends its members' blocks to its neighbour. It receives every other block into its first
 * member's output, forwards it from there, and copies it to its other members.
 *
 * <p>Cost: one message per slice for each rank outside the pod, all to one neighbour; no scratch memory.
 */
public record RingAllgather(long wantedPiece) implements PiecewiseAlgorithm {
    @Override
    public void planPiece(Collective call, Schedule schedule, long offset, long piece) {
        int ranks = call.placement().ranks();
        int members = Steps.members(call);
        int upstream = Steps.podAt(call, 1);
        int firstReceive = schedule.steps();
        for (int position = members; position < ranks; position++) {
            int rank = RingOrder.rankAt(call, position);
            long bytes = RingOrder.length(call, rank, offset, piece);
            schedule.receive(upstream, rank, Steps.output(call, schedule, 0, rank, offset, bytes), bytes);
        }

        // The pod that we send to comes last in ring order, and needs all blocks but its own.
        int downstream = Steps.podAt(call, -1);
        int sent = RingOrder.ranksIn(call, call.placement().pods() - 1);
        int firstSend = schedule.steps();
        for (int member = 0; member < members && member < sent; member++) {
            int rank = RingOrder.rankAt(call, member);
            long bytes = RingOrder.length(call, rank, offset, piece);
            schedule.send(downstream, rank, Steps.input(call, schedule, member, 0, offset, bytes), bytes);
        }
        for (int member = 0; member < members; member++) {
            int rank = RingOrder.rankAt(call, member);
            long bytes = RingOrder.length(call, rank, offset, piece);
            long own = member < sent
                    ? schedule.step(firstSend + member).source
                    : Steps.input(call, schedule, member, 0, offset, bytes);
            Steps.fanOut(call, schedule, own, -1, rank, offset, bytes);
        }

        for (int position = members; position < ranks; position++) {
            int rank = RingOrder.rankAt(call, position);
            int receive = firstReceive + position - members;
            long arrived = schedule.step(receive).target;
            long bytes = schedule.step(receive).bytes;
            schedule.await(receive);
            if (position < sent) {
                schedule.send(downstream, rank, arrived, bytes);
            }
            Steps.fanOut(call, schedule, arrived, 0, rank, offset, bytes);
        }
    }
}
