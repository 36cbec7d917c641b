package io.commjob.collectives.algorithm.unrooted;

import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.Dissemination;
import io.commjob.collectives.algorithm.PiecewiseAlgorithm;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.algorithm.Steps;

/**
 * Scan by recursive doubling; it needs each pod to hold consecutive ranks. In the round of distance d (1, 2, 4 and so
 * on), a pod sends the total of the d pods that end with itself to the pod d ahead. What a pod receives adds up to the
 * total of all pods before it. Starting from that, it computes each member's result in turn.
 *
 * <p>Cost: ceil(log2 pods) rounds, in each of which a pod sends the block at most once.
 */
public record DoublingScan(long wantedPiece) implements PiecewiseAlgorithm {
    @Override
    public boolean fits(Collective call) {
        return call.placement().isContiguous();
    }

    @Override
    public void planPiece(Collective call, Schedule schedule, long offset, long bytes) {
        int pod = call.pod();
        int pods = call.placement().pods();
        int members = Steps.members(call);
        // Each input is read twice, so it is declared here, in a slot of its own that follows the last member's.
        long inputs = Steps.input(call, schedule, 0, 0, offset, bytes);
        for (int member = 1; member < members; member++) {
            Steps.input(call, schedule, member, 0, offset, bytes);
        }
        long totals = schedule.scratch(2 * bytes);
        long window = Steps.NONE;
        if (pod + 1 < pods) {
            window = schedule.scratch(bytes);
            for (int member = 0; member < members; member++) {
                schedule.operand(Schedule.slotAfter(inputs, member));
            }
            schedule.reduce(window, bytes);
        }

        for (int distance = 1; distance < pods; distance *= 2) {
            long arrived = distance == 1 ? totals : totals + bytes;
            int first = schedule.steps();
            if (pod >= distance) {
                schedule.receive(pod - distance, 0, arrived, bytes);
            }
            if (pod + distance < pods) {
                schedule.send(pod + distance, 0, window, bytes);
            } else if (offset == 0) {
                Dissemination.signal(schedule, Steps.podAt(call, distance));
            }
            if (pod >= distance) {
                Steps.awaitAll(schedule, first, schedule.steps());
                if (distance > 1) {
                    Steps.combine(schedule, totals, arrived, totals, bytes);
                }
                if (pod + 2 * distance < pods) {
                    Steps.combine(schedule, window, arrived, window, bytes);
                }
            } else if (offset == 0) {
                Dissemination.awaitSignal(schedule, Steps.podAt(call, -distance));
            }
        }

        long total = totals;
        for (int member = 0; member < members; member++) {
            total = Steps.scan(
                    call, schedule, member, Schedule.slotAfter(inputs, member), total, totals, offset, bytes);
        }
    }
}
