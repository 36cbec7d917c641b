package io.commjob.cli.run;

import io.commjob.control.status.AttemptStatus;
import io.commjob.control.status.Cause;
import io.commjob.control.status.Cause.Kind;
import io.commjob.lifecycle.Report;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Chooses which sidecar's status to use for an attempt, and turns it into a {@link Report}. */
final class ReportSelector {
    private @Nullable AttemptStatus lastStatus;
    private @Nullable Report report;

    /** The pods are those of the attempt, by their places in it. */
    @Nullable Report latest(Map<Integer, LocalPod> pods, int attempt) {
        AttemptStatus status = choose(pods, attempt);
        if (status != null && !status.equals(lastStatus)) {
            lastStatus = status;
            report = withProbeResult(Report.of(status, Instant.now()), status.cause(), pods);
        }
        return report;
    }

    /** The coordinator's status, unless another sidecar reports that it has lost the coordinator. */
    private static @Nullable AttemptStatus choose(Map<Integer, LocalPod> pods, int attempt) {
        AttemptStatus coordinatorStatus = null;
        for (Map.Entry<Integer, LocalPod> pod : pods.entrySet()) {
            AttemptStatus status = pod.getValue().sidecar().status();
            if (status == null || status.attempt() != attempt) {
                continue;
            }
            if (pod.getKey() == 0 ? status.state().ended() : hasLostCoordinator(status)) {
                return status;
            }
            coordinatorStatus = pod.getKey() == 0 ? status : coordinatorStatus;
        }
        return coordinatorStatus;
    }

    private static boolean hasLostCoordinator(AttemptStatus status) {
        Cause cause = status.cause();
        return cause != null
                && cause.pod() == 0
                && (cause.kind() == Kind.SIDECAR_LOST || cause.kind() == Kind.POD_UNREACHABLE);
    }

    /** When our liveness probe kills a frozen sidecar, its peers see only that it died. */
    private static Report withProbeResult(Report report, @Nullable Cause cause, Map<Integer, LocalPod> pods) {
        LocalPod pod = cause != null && cause.kind() == Kind.SIDECAR_LOST ? pods.get(cause.pod()) : null;
        return cause != null && pod != null && pod.wasFrozen()
                ? report.withCause(pod.frozenCause(cause.pod()))
                : report;
    }
}
