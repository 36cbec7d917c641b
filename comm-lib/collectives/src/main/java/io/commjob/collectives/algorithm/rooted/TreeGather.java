package io.commjob.collectives.algorithm.rooted;

import io.commjob.collectives.algorithm.Algorithm;
import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.Dissemination;
import io.commjob.collectives.algorithm.RingOrder;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.algorithm.Slicing;
import io.commjob.collectives.algorithm.Steps;

/**
 * Gather up a binomial tree. Each pod packs its members' blocks ahead of those of its children's subtrees.
 *
 * <p>Cost: ceil(log2 pods) rounds; every pod but the root's sends its subtree's blocks in one message a slice.
 */
public record TreeGather(long wantedPiece) implements Algorithm {
    @Override
    public long slices(Collective call) {
        return Slicing.count(call.blockBytes(), Slicing.pieceOfEveryRank(call, wantedPiece));
    }

    @Override
    public void plan(Collective call, long slice, Schedule schedule) {
        long piece = Slicing.pieceOfEveryRank(call, wantedPiece);
        long offset = slice * piece;
        long bytes = Slicing.length(call.blockBytes(), offset, piece);
        int ranks = RingOrder.ranksIn(call, BinomialTree.subtree(call));
        long packed = schedule.scratch(ranks * bytes);
        int firstReceive = schedule.steps();
        for (int distance = 1; BinomialTree.hasChildAt(call, distance); distance *= 2) {
            int first = RingOrder.ranksIn(call, distance);
            int end = RingOrder.ranksIn(call, BinomialTree.throughChildAt(call, distance));
            schedule.receive(Steps.podAt(call, distance), 0, packed + first * bytes, (end - first) * bytes);
        }
        for (int member = 0; member < Steps.members(call); member++) {
            schedule.copy(packed + member * bytes, Steps.input(call, schedule, member, 0, offset, bytes), bytes);
        }

        for (int round = 0; round < BinomialTree.height(call); round++) {
            int distance = 1 << round;
            if (BinomialTree.hasParentAt(call, distance)) {
                schedule.send(Steps.podAt(call, -distance), 0, packed, ranks * bytes);
            } else if (slice == 0) {
                Dissemination.signal(schedule, Steps.podAt(call, -distance));
            }
            if (BinomialTree.hasChildAt(call, distance)) {
                schedule.await(firstReceive + round);
            } else if (slice == 0) {
                Dissemination.awaitSignal(schedule, Steps.podAt(call, distance));
            }
        }

        if (Steps.fromRoot(call) == 0) {
            int root = call.placement().memberOf(call.root());
            for (int position = 0; position < ranks; position++) {
                long target = Steps.output(call, schedule, root, RingOrder.rankAt(call, position), offset, bytes);
                schedule.copy(target, packed + position * bytes, bytes);
            }
        }
    }
}
