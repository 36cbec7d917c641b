package io.commjob.collectives.algorithm.rooted;

import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.Dissemination;
import io.commjob.collectives.algorithm.PiecewiseAlgorithm;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.algorithm.Slicing;
import io.commjob.collectives.algorithm.Steps;

/**
 * Reduce up a binomial tree. Each pod combines its members' inputs and its children's partial results in one pass, and
 * sends that to its parent.
 *
 * <p>Cost: ceil(log2 pods) rounds; the root receives the block in each, and every other pod sends it once.
 */
public record TreeReduce(long wantedPiece) implements PiecewiseAlgorithm {
    @Override
    public void planPiece(Collective call, Schedule schedule, long offset, long bytes) {
        int children = 0;
        while (BinomialTree.hasChildAt(call, 1 << children)) {
            children++;
        }
        long incoming = schedule.scratch(children * bytes);
        int firstReceive = schedule.steps();
        for (int child = 0; child < children; child++) {
            schedule.receive(Steps.podAt(call, 1 << child), 0, incoming + child * bytes, bytes);
        }

        for (int round = 0; round < BinomialTree.height(call); round++) {
            int distance = 1 << round;
            if (BinomialTree.hasParentAt(call, distance)) {
                long subtotal;
                if (children == 0 && Steps.members(call) == 1) {
                    subtotal = Steps.input(call, schedule, 0, 0, offset, bytes);
                } else {
                    subtotal = children > 0 ? incoming : schedule.scratch(bytes);
                    combine(call, schedule, subtotal, incoming, children, offset, bytes);
                }
                schedule.send(Steps.podAt(call, -distance), 0, subtotal, bytes);
            } else if (offset == 0) {
                Dissemination.signal(schedule, Steps.podAt(call, -distance));
            }
            if (round < children) {
                schedule.await(firstReceive + round);
            } else if (offset == 0) {
                Dissemination.awaitSignal(schedule, Steps.podAt(call, distance));
            }
        }

        if (Steps.relativePod(call) == 0) {
            long result = Steps.output(call, schedule, call.placement().memberOf(call.root()), 0, offset, bytes);
            combine(call, schedule, result, incoming, children, offset, bytes);
            Steps.average(call, schedule, result, bytes);
        }
    }

    private static void combine(
            Collective call, Schedule schedule, long target, long incoming, int children, long offset, long bytes) {
        if (children == 0) {
            Steps.reduceInputs(call, schedule, target, 0, offset, bytes, Steps.NONE);
            return;
        }
        Steps.inputOperands(call, schedule, 0, offset, bytes);
        for (int child = 0; child < children; child++) {
            schedule.operand(incoming + child * bytes);
        }
        schedule.reduce(target, bytes);
    }

    @Override
    public long piece(Collective call) {
        return Slicing.piece(wantedPiece, Slicing.MAX_SCRATCH_BYTES / Math.max(1, BinomialTree.height(call)));
    }
}
