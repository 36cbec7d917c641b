package io.commjob.lifecycle;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What is observed of one of the job's pods.
 *
 * @param index its index in the whole job
 * @param attempt the attempt for which it was created
 * @param address its IP address, or an empty string
 * @param end how its app's container, or the whole pod, ended; null until then
 * @param deletionTimestamp if it is being deleted, the end of its grace period
 * @param disruption why the cluster is removing it, such as "was evicted"
 * @param nodeLost whether its node has stopped reporting
 * @param helpersRunning whether any container besides the app and native sidecars still runs
 */
public record PodState(
        int index,
        String name,
        int attempt,
        String address,
        boolean appStarted,
        @Nullable End end,
        @Nullable Instant deletionTimestamp,
        @Nullable String disruption,
        boolean nodeLost,
        boolean helpersRunning,
        @Nullable Obstacle obstacle) {

    /**
     * How a pod ended.
     *
     * @param how words that follow the pod's name, such as "was killed for using too much memory"
     */
    public record End(@Nullable Integer exitCode, String how, Instant time) {}

    /** A pod of {@code commjob run}, which nothing can evict, delete or keep from starting. */
    public static PodState local(
            int index, String name, int attempt, String address, boolean started, @Nullable End end) {
        return new PodState(index, name, attempt, address, started, end, null, null, false, false, null);
    }

    boolean terminating() {
        return deletionTimestamp != null;
    }

    boolean disrupted() {
        return terminating() || disruption != null;
    }

    /** Whether it can take part in an attempt, now or once it has started. */
    boolean usable() {
        return end == null && !disrupted();
    }

    boolean readyToRun() {
        return usable() && appStarted && !address.isEmpty();
    }
}
