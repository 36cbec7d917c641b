package io.commjob.collectives.algorithm.rooted;

import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.Dissemination;
import io.commjob.collectives.algorithm.PiecewiseAlgorithm;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.algorithm.Steps;

/**
 * Broadcast down a binomial tree. Each pod receives into its first member's output, and forwards from there.
 *
 * <p>Cost: ceil(log2 pods) rounds; the root sends the block in each, and every other pod receives it once.
 */
public record TreeBroadcast(long wantedPiece) implements PiecewiseAlgorithm {
    @Override
    public void planPiece(Collective call, Schedule schedule, long offset, long bytes) {
        boolean atRoot = Steps.relativePod(call) == 0;
        int holder = atRoot ? call.placement().memberOf(call.root()) : 0;
        long data = atRoot
                ? Steps.input(call, schedule, holder, 0, offset, bytes)
                : Steps.output(call, schedule, holder, 0, offset, bytes);

        for (int distance = BinomialTree.maxDistance(call); distance > 0; distance /= 2) {
            if (BinomialTree.hasChildAt(call, distance)) {
                schedule.send(Steps.podAt(call, distance), 0, data, bytes);
            } else if (offset == 0) {
                Dissemination.signal(schedule, Steps.podAt(call, distance));
            }
            if (BinomialTree.hasParentAt(call, distance)) {
                schedule.await(schedule.receive(Steps.podAt(call, -distance), 0, data, bytes));
            } else if (offset == 0) {
                Dissemination.awaitSignal(schedule, Steps.podAt(call, -distance));
            }
        }
        Steps.fanOut(call, schedule, data, holder, 0, offset, bytes);
    }
}
