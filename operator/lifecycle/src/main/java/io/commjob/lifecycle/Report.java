package io.commjob.lifecycle;

import io.commjob.control.status.AttemptStatus;
import io.commjob.control.status.Cause;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What the sidecars report about one attempt.
 *
 * @param received when this was first received
 * @param detail while JOINING, who is missing; when SILENT, why; otherwise an empty string
 * @param attached whether any rank has opened a session
 * @param lanes the transports and devices in use between pods
 * @param degraded a sentence, if RDMA is preferred and not used
 * @param stall a sentence, if a call has waited too long
 * @param fault the first cause, when DRAINING or FAILED
 */
public record Report(
        int attempt,
        State state,
        Instant received,
        String detail,
        boolean attached,
        List<String> lanes,
        @Nullable String degraded,
        @Nullable String stall,
        @Nullable Fault fault) {

    /** The states of an attempt, and one for a coordinator that does not answer. */
    public enum State {
        JOINING,
        RUNNING,
        DRAINING,
        SUCCEEDED,
        FAILED,
        /** The coordinator has not answered for a while. This alone does not end the attempt. */
        SILENT
    }

    /**
     * The first cause of an attempt's end.
     *
     * @param reason its kind, in CamelCase
     * @param pod the index of the pod at fault
     * @param stderr the rank's last lines, or an empty string
     */
    public record Fault(
            String reason,
            Effect effect,
            String message,
            int pod,
            @Nullable Integer rank,
            @Nullable Integer exitCode,
            String stderr) {
        static Fault of(Cause cause) {
            Effect effect = switch (cause.kind()) {
                case LAUNCHER_LOST, TERMINATED -> Effect.POD_ENDS;
                default -> cause.kind().retriable() ? Effect.RETRY : Effect.FATAL;
            };
            return new Fault(
                    cause.kind().reason(),
                    effect,
                    cause.message(),
                    cause.pod(),
                    cause.rank(),
                    cause.exitCode(),
                    cause.stderr());
        }
    }

    /** What a fault means for the job. */
    public enum Effect {
        /** Another attempt in the same pods may succeed. */
        RETRY,
        /** The pod's launcher has exited or is exiting. The pod's status will show whether it failed or was evicted. */
        POD_ENDS,
        /** Another attempt would fail in the same way. */
        FATAL
    }

    public static Report of(AttemptStatus status, Instant received) {
        return new Report(
                status.attempt(),
                State.valueOf(status.state().name()),
                received,
                Objects.requireNonNullElse(status.waitingFor(), ""),
                status.attached(),
                status.lanes(),
                status.degraded(),
                status.stall() == null ? null : status.stall().message(),
                status.cause() == null ? null : Fault.of(status.cause()));
    }

    public static Report of(int attempt, State state, Instant received, String detail) {
        return new Report(attempt, state, received, detail, false, List.of(), null, null, null);
    }

    public Report withCause(Cause cause) {
        return new Report(attempt, state, received, detail, attached, lanes, degraded, stall, Fault.of(cause));
    }

    public Report receivedAt(Instant time) {
        return new Report(attempt, state, time, detail, attached, lanes, degraded, stall, fault);
    }
}
