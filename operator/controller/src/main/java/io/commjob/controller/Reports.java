package io.commjob.controller;

import static java.util.Objects.requireNonNullElse;

import io.commjob.control.status.AttemptStatus;
import io.commjob.control.status.Cause;
import io.commjob.lifecycle.Report;
import java.time.Instant;

/** Translates the sidecars' status document into the terms of the lifecycle. */
final class Reports {
    private Reports() {}

    static Report of(AttemptStatus status, Instant received) {
        return new Report(
                status.attempt(),
                Report.State.valueOf(status.state().name()),
                received,
                requireNonNullElse(status.waitingFor(), ""),
                status.attached(),
                status.lanes(),
                status.degraded(),
                status.stall() == null ? null : status.stall().message(),
                status.cause() == null ? null : fault(status.cause()));
    }

    private static Report.Fault fault(Cause cause) {
        Report.Effect effect = switch (cause.kind()) {
            case LAUNCHER_LOST, TERMINATED -> Report.Effect.POD_ENDS;
            default -> cause.kind().retriable() ? Report.Effect.RETRY : Report.Effect.FATAL;
        };
        return new Report.Fault(
                cause.kind().reason(),
                effect,
                cause.message(),
                cause.pod(),
                cause.rank(),
                cause.exitCode(),
                cause.stderr());
    }
}
