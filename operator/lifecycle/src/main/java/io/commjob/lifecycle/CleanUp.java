package io.commjob.lifecycle;

import io.commjob.crds.Phase;
import io.commjob.lifecycle.plan.JobPlan;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Predicate;

/** What becomes of an ended job and its pods. */
final class CleanUp {
    /** After its grace period and this, a launcher that still runs has not heard the order to finish. */
    private static final Duration FINISH_PATIENCE = Duration.ofSeconds(30);

    private CleanUp() {}

    static void plan(JobPlan job, Roster roster, Phase phase, Instant completed, Actions actions) {
        Duration timeToLive = job.policy().timeToLive();
        if (timeToLive != null && actions.hasCome(completed.plus(timeToLive))) {
            actions.deleteJob();
            return;
        }
        boolean keep = switch (job.policy().keepPods()) {
            case ALWAYS -> true;
            case ON_FAILURE -> phase == Phase.FAILED;
            case NEVER -> false;
        };
        // A pod that never started has no logs, and would otherwise start later and hold its node for nothing.
        Predicate<PodState> kept = pod -> keep && roster.isMember(pod) && (pod.appStarted() || pod.end() != null);
        actions.delete(roster.all(kept.negate()));
        actions.tell(
                new Decision.Finish(),
                roster.members(pod -> kept.test(pod) && pod.end() == null && !pod.terminating()));
        actions.stop(roster.members(pod -> kept.test(pod)
                && !pod.terminating()
                && (pod.end() == null
                        ? actions.hasCome(completed
                                .plus(job.pod(pod.index()).role().gracePeriod())
                                .plus(FINISH_PATIENCE))
                        : pod.helpersRunning())));
    }
}
