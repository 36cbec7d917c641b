package io.commjob.lifecycle;

import io.commjob.control.status.AttemptStatus;
import io.commjob.control.status.Cause;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What the sidecars say of one attempt.
 *
 * @param received when this was first heard
 * @param detail while JOINING, who is missing; when SILENT, why; otherwise an empty text
 * @param attached whether any rank has opened a session
 * @param lanes the wires between pods, as their endpoints report them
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

    /** The states of an attempt, and the lack of news of it. */
    public enum State {
        JOINING,
        RUNNING,
        DRAINING,
        SUCCEEDED,
        FAILED,
        /** The coordinator has not answered for a while. By itself this ends nothing. */
        SILENT
    }

    /**
     * The first cause of an attempt's end.
     *
     * @param reason its kind, in CamelCase
     * @param pod the culprit's index
     * @param stderr the rank's last lines, or an empty text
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
        /** Another attempt in the same pods may do better. */
        RETRY,
        /** The pod's launcher is gone or going. The pod's own state will tell whether it failed or was evicted. */
        POD_ENDS,
        /** No attempt can do better. */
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
