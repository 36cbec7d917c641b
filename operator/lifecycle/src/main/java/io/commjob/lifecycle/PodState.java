package io.commjob.lifecycle;

import io.commjob.lifecycle.plan.RolePlan;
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
 * @param node its node, or an empty string
 * @param appReady whether its app's container runs and passes any readiness probe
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
        @Nullable Obstacle obstacle,
        boolean sidecarRunning,
        String node,
        boolean appReady) {

    /**
     * How a pod ended.
     *
     * @param how words that follow the pod's name, such as "was killed for using too much memory"
     */
    public record End(@Nullable Integer exitCode, String how, Instant time) {}

    /** A pod of {@code commjob run}, which nothing can evict, delete or keep from starting. */
    public static PodState local(
            int index, String name, int attempt, String address, boolean started, @Nullable End end) {
        return new PodState(
                index, name, attempt, address, started, end, null, null, false, false, null, started, "", started);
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

    /** An app without a launcher is started only once the attempt runs. */
    boolean readyToRun(RolePlan role) {
        return usable() && (role.usesEntrypoint() ? sidecarRunning : appStarted) && !address.isEmpty();
    }

    /** Whether its app has exited while its sidecar, which has no launcher to tell it so, runs on. */
    boolean hasExitToReport(RolePlan role) {
        return role.usesEntrypoint()
                && appStarted
                && sidecarRunning
                && end != null
                && end.exitCode() != null
                && !disrupted();
    }
}
