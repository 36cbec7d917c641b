package io.commjob.cli.run;

import io.commjob.control.status.AttemptStatus;
import io.commjob.control.status.Cause;
import io.commjob.control.status.Cause.Kind;
import io.commjob.lifecycle.Report;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Picks the status that speaks for an attempt, and puts it in the terms of the lifecycle's rules. */
final class Reports {
    private @Nullable AttemptStatus heard;
    private @Nullable Report report;

    @Nullable
    Report latest(Map<Integer, LocalPod> pods, int attempt) {
        AttemptStatus status = choose(pods, attempt);
        if (status != null && !status.equals(heard)) {
            heard = status;
            report = new Report(
                    status.attempt(),
                    Report.State.valueOf(status.state().name()),
                    Instant.now(),
                    Objects.requireNonNullElse(status.waitingFor(), ""),
                    status.attached(),
                    status.lanes(),
                    status.degraded(),
                    status.stall() == null ? null : status.stall().message(),
                    status.cause() == null
                            ? null
                            : fault(status.cause(), pods.get(status.cause().pod())));
        }
        return report;
    }

    /** The coordinator's, unless another sidecar has lost the coordinator. */
    private static @Nullable AttemptStatus choose(Map<Integer, LocalPod> pods, int attempt) {
        AttemptStatus coordinators = null;
        for (Map.Entry<Integer, LocalPod> pod : pods.entrySet()) {
            AttemptStatus status = pod.getValue().sidecar().status();
            if (status == null || status.attempt() != attempt) {
                continue;
            }
            if (pod.getKey() == 0 ? status.state().ended() : hasLostCoordinator(status)) {
                return status;
            }
            coordinators = pod.getKey() == 0 ? status : coordinators;
        }
        return coordinators;
    }

    private static boolean hasLostCoordinator(AttemptStatus status) {
        Cause cause = status.cause();
        return cause != null
                && cause.pod() == 0
                && (cause.kind() == Kind.SIDECAR_LOST || cause.kind() == Kind.POD_UNREACHABLE);
    }

    private static Report.Fault fault(Cause cause, @Nullable LocalPod culprit) {
        Report.Effect effect = switch (cause.kind()) {
            case LAUNCHER_LOST, TERMINATED -> Report.Effect.POD_ENDS;
            default -> cause.kind().retriable() ? Report.Effect.RETRY : Report.Effect.FATAL;
        };
        // The others saw only a death, but it was our probe that ended a frozen sidecar.
        boolean frozen = cause.kind() == Kind.SIDECAR_LOST && culprit != null && culprit.wasFrozen();
        return new Report.Fault(
                (frozen ? Kind.POD_UNREACHABLE : cause.kind()).reason(),
                effect,
                frozen ? cause.message().replaceFirst(" died$", " was frozen, and has been killed") : cause.message(),
                cause.pod(),
                cause.rank(),
                cause.exitCode(),
                cause.stderr());
    }
}
