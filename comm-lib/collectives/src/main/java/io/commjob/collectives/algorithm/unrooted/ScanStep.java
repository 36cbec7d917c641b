package io.commjob.collectives.algorithm.unrooted;

import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.Kind;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.algorithm.Steps;
import io.commjob.collectives.kernel.Operator;

/** One rank's step of a scan. Running totals alternate between two pieces of scratch memory. */
final class ScanStep {
    private ScanStep() {}

    /**
     * Adds a member's input to the {@code total} of the ranks before it (rank 0 has none), and writes its output.
     *
     * @param totals two pieces of scratch memory, one after the other
     * @return where the new total is
     */
    static long advance(
            Collective call,
            Schedule schedule,
            int member,
            long input,
            long total,
            long totals,
            long offset,
            long bytes) {
        int rank = call.placement().rank(call.pod(), member);
        long next = total == totals ? totals + bytes : totals;
        if (rank == 0) {
            schedule.copy(next, input, bytes);
        } else {
            Steps.combine(schedule, next, total, input, bytes);
        }
        boolean inclusive = call.kind() == Kind.SCAN;
        if (inclusive || rank > 0) {
            long result = Steps.output(call, schedule, member, 0, offset, bytes);
            schedule.copy(result, inclusive ? next : total, bytes);
            int terms = inclusive ? rank + 1 : rank;
            if (call.operator() == Operator.AVG && terms > 1) {
                schedule.divide(result, bytes, terms);
            }
        }
        return next;
    }
}
