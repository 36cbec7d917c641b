package io.commjob.lifecycle;

import io.commjob.crds.Phase;
import io.commjob.lifecycle.plan.JobPlan;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Predicate;

/** Decides what to stop and delete once a job has ended. */
final class CleanUp {
    /** A launcher that still runs this long after its grace period has missed the order to finish. */
    private static final Duration FINISH_TIMEOUT = Duration.ofSeconds(30);

    private CleanUp() {}

    static void plan(JobPlan job, JobPods pods, Phase phase, Instant completed, DecisionBuilder decision) {
        Duration timeToLive = job.policy().timeToLive();
        if (timeToLive != null && decision.isDue(completed.plus(timeToLive))) {
            decision.deleteJob = true;
            return;
        }
        boolean keep = switch (job.policy().keepPods()) {
            case ALWAYS -> true;
            case ON_FAILURE -> phase == Phase.FAILED;
            case NEVER -> false;
        };
        // A pod that never started has no logs to keep, and could still start and occupy its node.
        Predicate<PodState> kept = pod -> keep && pods.isCurrent(pod) && (pod.appStarted() || pod.end() != null);
        decision.delete(pods.all(kept.negate()));
        decision.recipients = pods.current(pod -> kept.test(pod)
                && !pod.terminating()
                && (pod.end() == null
                        || pod.hasExitToReport(job.pod(pod.index()).role())));
        // Without a launcher only the kubelet can stop an app. One that has just succeeded may not show as ended yet.
        Predicate<PodState> overdue =
                pod -> (phase == Phase.FAILED && job.pod(pod.index()).role().usesEntrypoint())
                        || decision.isDue(completed
                                .plus(job.pod(pod.index()).role().gracePeriod())
                                .plus(FINISH_TIMEOUT));
        decision.stop = pods.current(pod ->
                kept.test(pod) && !pod.terminating() && (pod.end() == null ? overdue.test(pod) : pod.helpersRunning()));
    }
}
