package io.commjob.collectives.algorithm.unrooted;

import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.Dissemination;
import io.commjob.collectives.algorithm.PiecewiseAlgorithm;
import io.commjob.collectives.algorithm.Placement;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.algorithm.Steps;

/**
 * Pipelined linear scan. The running total passes through the ranks in order, and is sent whenever the next rank is in
 * another pod. It works for any placement of ranks.
 *
 * <p>Cost: the block is sent once for each two consecutive ranks in different pods; one barrier.
 */
public record ChainScan(long wantedPiece) implements PiecewiseAlgorithm {
    @Override
    public void planPiece(Collective call, Schedule schedule, long offset, long bytes) {
        if (offset == 0) {
            Dissemination.barrier(call, schedule);
        }
        Placement placement = call.placement();
        long totals = schedule.scratch(2 * bytes);
        long total = totals;
        for (int member = 0; member < Steps.members(call); member++) {
            int rank = placement.rank(call.pod(), member);
            if (rank > 0 && placement.podOf(rank - 1) != call.pod()) {
                schedule.await(schedule.receive(placement.podOf(rank - 1), rank, total, bytes));
            }
            long input = Steps.input(call, schedule, member, 0, offset, bytes);
            total = Steps.scan(call, schedule, member, input, total, totals, offset, bytes);
            if (rank + 1 < placement.ranks() && placement.podOf(rank + 1) != call.pod()) {
                schedule.await(schedule.send(placement.podOf(rank + 1), rank + 1, total, bytes));
            }
        }
    }
}
