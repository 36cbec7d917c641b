package io.commjob.collectives.algorithm.unrooted;

import io.commjob.collectives.algorithm.Algorithm;
import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.Dissemination;
import io.commjob.collectives.algorithm.Placement;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.algorithm.Slicing;
import io.commjob.collectives.algorithm.Steps;

/**
 * Scan in the order of the ranks, wherever they live: the running total moves to each rank's pod in turn, with the
 * slices as a pipeline.
 *
 * <p>Cost: the block crosses once wherever two neighbouring ranks are in different pods; one barrier.
 */
public record ChainScan(long piece) implements Algorithm {
    @Override
    public long slices(Collective call) {
        return Slicing.count(call.blockBytes(), piece);
    }

    @Override
    public void plan(Collective call, long slice, Schedule schedule) {
        if (slice == 0) {
            Dissemination.synchronise(call, schedule);
        }
        long offset = slice * piece;
        long bytes = Slicing.length(call.blockBytes(), offset, piece);
        Placement placement = call.placement();
        long totals = schedule.scratch(2 * bytes);
        long total = totals;
        for (int member = 0; member < Steps.members(call); member++) {
            int rank = placement.rank(call.pod(), member);
            if (rank > 0 && placement.podOf(rank - 1) != call.pod()) {
                schedule.await(schedule.receive(placement.podOf(rank - 1), rank, total, bytes));
            }
            long input = Steps.input(call, schedule, member, 0, offset, bytes);
            total = ScanStep.advance(call, schedule, member, input, total, totals, offset, bytes);
            if (rank + 1 < placement.ranks() && placement.podOf(rank + 1) != call.pod()) {
                schedule.await(schedule.send(placement.podOf(rank + 1), rank + 1, total, bytes));
            }
        }
    }
}
