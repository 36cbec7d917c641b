package io.commjob.collectives.algorithm.rooted;

import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.Dissemination;
import io.commjob.collectives.algorithm.PiecewiseAlgorithm;
import io.commjob.collectives.algorithm.RingOrder;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.algorithm.Steps;

/**
 * Gather up a binomial tree. Each pod packs its members' blocks, appends what its children send, and sends it all to
 * its parent. The root unpacks the blocks into rank order.
 *
 * <p>Cost: ceil(log2 pods) rounds; every pod but the root's sends one message per slice.
 */
public record TreeGather(long wantedPiece) implements PiecewiseAlgorithm {
    @Override
    public void planPiece(Collective call, Schedule schedule, long offset, long bytes) {
        int ranks = RingOrder.ranksIn(call, BinomialTree.subtree(call));
        long packed = schedule.scratch(ranks * bytes);
        int firstReceive = schedule.steps();
        for (int distance = 1; BinomialTree.hasChildAt(call, distance); distance *= 2) {
            int first = RingOrder.ranksIn(call, distance);
            int end = RingOrder.ranksIn(call, BinomialTree.subtreeEnd(call, distance));
            schedule.receive(Steps.podAt(call, distance), 0, packed + first * bytes, (end - first) * bytes);
        }
        for (int member = 0; member < Steps.members(call); member++) {
            schedule.copy(packed + member * bytes, Steps.input(call, schedule, member, 0, offset, bytes), bytes);
        }

        for (int round = 0; round < BinomialTree.height(call); round++) {
            int distance = 1 << round;
            if (BinomialTree.hasParentAt(call, distance)) {
                schedule.send(Steps.podAt(call, -distance), 0, packed, ranks * bytes);
            } else if (offset == 0) {
                Dissemination.signal(schedule, Steps.podAt(call, -distance));
            }
            if (BinomialTree.hasChildAt(call, distance)) {
                schedule.await(firstReceive + round);
            } else if (offset == 0) {
                Dissemination.awaitSignal(schedule, Steps.podAt(call, distance));
            }
        }

        if (Steps.relativePod(call) == 0) {
            int root = call.placement().memberOf(call.root());
            for (int position = 0; position < ranks; position++) {
                long target = Steps.output(call, schedule, root, RingOrder.rankAt(call, position), offset, bytes);
                schedule.copy(target, packed + position * bytes, bytes);
            }
        }
    }
}
