package io.commjob.collectives.algorithm.rooted;

import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.Dissemination;
import io.commjob.collectives.algorithm.PiecewiseAlgorithm;
import io.commjob.collectives.algorithm.RingOrder;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.algorithm.Steps;

/**
 * Scatter down a binomial tree. The root packs the blocks pod by pod. Each pod receives the blocks of its subtree,
 * keeps its members', and sends each child those of the child's subtree.
 *
 * <p>Cost: ceil(log2 pods) rounds; every pod but the root's receives one message per slice.
 */
public record TreeScatter(long wantedPiece) implements PiecewiseAlgorithm {
    @Override
    public void planPiece(Collective call, Schedule schedule, long offset, long bytes) {
        int ranks = RingOrder.ranksIn(call, BinomialTree.subtree(call));
        long packed = schedule.scratch(ranks * bytes);
        if (Steps.relativePod(call) == 0) {
            int root = call.placement().memberOf(call.root());
            for (int position = 0; position < ranks; position++) {
                long source = Steps.input(call, schedule, root, RingOrder.rankAt(call, position), offset, bytes);
                schedule.copy(packed + position * bytes, source, bytes);
            }
        }

        for (int distance = BinomialTree.maxDistance(call); distance > 0; distance /= 2) {
            if (BinomialTree.hasChildAt(call, distance)) {
                int first = RingOrder.ranksIn(call, distance);
                int end = RingOrder.ranksIn(call, BinomialTree.subtreeEnd(call, distance));
                schedule.send(Steps.podAt(call, distance), 0, packed + first * bytes, (end - first) * bytes);
            } else if (offset == 0) {
                Dissemination.signal(schedule, Steps.podAt(call, distance));
            }
            if (BinomialTree.hasParentAt(call, distance)) {
                schedule.await(schedule.receive(Steps.podAt(call, -distance), 0, packed, ranks * bytes));
            } else if (offset == 0) {
                Dissemination.awaitSignal(schedule, Steps.podAt(call, -distance));
            }
        }

        for (int member = 0; member < Steps.members(call); member++) {
            schedule.copy(Steps.output(call, schedule, member, 0, offset, bytes), packed + member * bytes, bytes);
        }
    }
}
