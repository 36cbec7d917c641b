package io.commjob.collectives.algorithm;

/**
 * The dissemination barrier. In rounds of distance 1, 2, 4 and so on, each pod sends an empty message to the pod that
 * far ahead, and waits for one from the pod that far behind. Every distance is a sum of these, so after the last round
 * each pod has heard from all others.
 *
 * <p>The rounds may come in any order and either direction. Tree edges have the same distances, so a tree algorithm
 * gets its barrier with no extra rounds: in its first slice, it sends an empty message in each round that has no data.
 *
 * <p>Cost: ceil(log2 pods) empty messages.
 */
public record Dissemination() implements Algorithm {
    /** No two rounds join the same two pods in the same direction, so one tag serves all signals. */
    private static final int SIGNAL_TAG = Schedule.TAGS - 1;

    @Override
    public long slices(Collective call) {
        return 1;
    }

    @Override
    public void plan(Collective call, long slice, Schedule schedule) {
        barrier(call, schedule);
    }

    public static void barrier(Collective call, Schedule schedule) {
        for (int distance = 1; distance < call.placement().pods(); distance *= 2) {
            signal(schedule, Steps.podAt(call, distance));
            awaitSignal(schedule, Steps.podAt(call, -distance));
        }
    }

    public static void signal(Schedule schedule, int pod) {
        schedule.send(pod, SIGNAL_TAG, schedule.scratch(0), 0);
    }

    public static void awaitSignal(Schedule schedule, int pod) {
        schedule.await(schedule.receive(pod, SIGNAL_TAG, schedule.scratch(0), 0));
    }
}
