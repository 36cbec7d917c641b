package io.commjob.collectives.algorithm;

import io.commjob.collectives.kernel.Operator;

/** Sequences of steps that many algorithms share. Offsets count from the start of a block. */
public final class Steps {
    /** The null memory reference. */
    public static final long NONE = -1;

    private Steps() {}

    /** Declares part of a member's input block for a rank. An empty part may lie beyond the block. */
    public static long input(Collective call, Schedule schedule, int member, int rank, long offset, long bytes) {
        return bytes == 0
                ? schedule.scratch(0)
                : schedule.input(member, call.inputOffset(member, rank) + offset, bytes);
    }

    /** Declares part of a member's output block from a rank. An empty part may lie beyond the block. */
    public static long output(Collective call, Schedule schedule, int member, int rank, long offset, long bytes) {
        return bytes == 0
                ? schedule.scratch(0)
                : schedule.output(member, call.outputOffset(member, rank) + offset, bytes);
    }

    public static int members(Collective call) {
        return call.placement().members(call.pod());
    }

    /** The pod at a distance from this one, around the ring of pods. */
    public static int podAt(Collective call, int distance) {
        return Math.floorMod(call.pod() + distance, call.placement().pods());
    }

    /** This pod's number relative to the root's pod, which is 0. */
    public static int relativePod(Collective call) {
        Placement placement = call.placement();
        return Math.floorMod(call.pod() - placement.podOf(call.root()), placement.pods());
    }

    /** Makes the same part of every member's input an operand of the next reduction. */
    public static void inputOperands(Collective call, Schedule schedule, int rank, long offset, long bytes) {
        for (int member = 0, inputs = inputs(call); member < inputs; member++) {
            schedule.operand(input(call, schedule, member, rank, offset, bytes));
        }
    }

    /** Reduces part of the members' inputs, and then {@code last} unless that is {@link #NONE}, in one pass. */
    public static void reduceInputs(
            Collective call, Schedule schedule, long target, int rank, long offset, long bytes, long last) {
        if (bytes == 0) {
            return;
        }
        if (last == NONE && inputs(call) == 1) {
            schedule.copy(target, input(call, schedule, 0, rank, offset, bytes), bytes);
            return;
        }
        inputOperands(call, schedule, rank, offset, bytes);
        if (last != NONE) {
            schedule.operand(last);
        }
        schedule.reduce(target, bytes);
    }

    /** Reduces the members' inputs into {@code target} and returns that. With one member, returns its input. */
    public static long contribution(Collective call, Schedule schedule, long target, long offset, long bytes) {
        if (members(call) == 1) {
            return input(call, schedule, 0, 0, offset, bytes);
        }
        reduceInputs(call, schedule, target, 0, offset, bytes, NONE);
        return target;
    }

    public static void combine(Schedule schedule, long target, long left, long right, long bytes) {
        if (bytes > 0) {
            schedule.operand(left);
            schedule.operand(right);
            schedule.reduce(target, bytes);
        }
    }

    /** Divides finished sums by the number of ranks, if the call asks for an average. */
    public static void average(Collective call, Schedule schedule, long target, long bytes) {
        int ranks = call.placement().ranks();
        if (call.operator() == Operator.AVG && bytes > 0 && ranks > 1) {
            schedule.divide(target, bytes, ranks);
        }
    }

    /**
     * Adds a member's input to the {@code total} of the ranks before it (rank 0 has none), and writes its output.
     *
     * @param totals two adjacent pieces of scratch memory, between which the running total alternates
     * @return where the new total is
     */
    public static long scan(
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
            combine(schedule, next, total, input, bytes);
        }
        boolean inclusive = call.kind() == Kind.SCAN;
        if (inclusive || rank > 0) {
            long result = output(call, schedule, member, 0, offset, bytes);
            schedule.copy(result, inclusive ? next : total, bytes);
            int terms = inclusive ? rank + 1 : rank;
            if (call.operator() == Operator.AVG && terms > 1) {
                schedule.divide(result, bytes, terms);
            }
        }
        return next;
    }

    /** Copies a result to the output block from a rank, at every member but {@code except}, which may be -1. */
    public static void fanOut(
            Collective call, Schedule schedule, long source, int except, int rank, long offset, long bytes) {
        for (int member = 0, members = members(call); member < members && bytes > 0; member++) {
            if (member != except) {
                schedule.fanOut(output(call, schedule, member, rank, offset, bytes), source, bytes);
            }
        }
    }

    private static int inputs(Collective call) {
        return call.combinesInputs() ? 1 : members(call);
    }

    /** Waits for every send and receive among the steps from {@code first} to before {@code end}. */
    public static void awaitAll(Schedule schedule, int first, int end) {
        for (int step = first; step < end; step++) {
            Schedule.Action action = schedule.step(step).action;
            if (action == Schedule.Action.SEND || action == Schedule.Action.RECEIVE) {
                schedule.await(step);
            }
        }
    }
}
