package io.commjob.collectives.algorithm;

/**
 * The barrier. In rounds of distance 1, 2, 4 and so on, each pod signals the pod that far ahead, and waits for the one
 * that far behind. The distances add up to any other, so by then it has heard from all.
 *
 * <p>That holds for any order of the rounds and either direction. So the trees, whose edges have the same distances,
 * synchronise for no more rounds: in their first slice they send a signal wherever a round has no data to carry.
 *
 * <p>Cost: ceil(log2 pods) empty messages.
 */
public record Dissemination() implements Algorithm {
    /** No two rounds join the same two pods in the same direction, so one label serves all signals. */
    private static final int SIGNAL = Schedule.TAGS - 1;

    @Override
    public long slices(Collective call) {
        return 1;
    }

    @Override
    public void plan(Collective call, long slice, Schedule schedule) {
        synchronise(call, schedule);
    }

    public static void synchronise(Collective call, Schedule schedule) {
        for (int distance = 1; distance < call.placement().pods(); distance *= 2) {
            signal(schedule, Steps.podAt(call, distance));
            awaitSignal(schedule, Steps.podAt(call, -distance));
        }
    }

    public static void signal(Schedule schedule, int pod) {
        schedule.send(pod, SIGNAL, schedule.scratch(0), 0);
    }

    public static void awaitSignal(Schedule schedule, int pod) {
        schedule.await(schedule.receive(pod, SIGNAL, schedule.scratch(0), 0));
    }
}
