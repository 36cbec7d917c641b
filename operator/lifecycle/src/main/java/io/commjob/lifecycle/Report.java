package io.commjob.lifecycle;

import io.commjob.control.status.AttemptStatus;
import io.commjob.control.status.Cause;
import io.commjob.control.status.CollectiveBytes;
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
 * @param cause the first cause, when DRAINING or FAILED
 * @param nodeSilent whether the node of the pod that the cause blames does not answer at all
 * @param collectiveBytes which way an MPI program's collectives went, when SUCCEEDED
 * @param separateWorlds a sentence, if the ranks have not formed one world
 * @param unstartedRoles in a flexible job, the roles that have not started all their ranks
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
        @Nullable Cause cause,
        boolean nodeSilent,
        @Nullable CollectiveBytes collectiveBytes,
        @Nullable String separateWorlds,
        List<String> unstartedRoles) {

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
                status.cause(),
                false,
                status.collectiveBytes(),
                status.separateWorlds(),
                Objects.requireNonNullElse(status.unstartedRoles(), List.of()));
    }

    public static Report of(int attempt, State state, Instant received, String detail) {
        return new Report(
                attempt, state, received, detail, false, List.of(), null, null, null, false, null, null, List.of());
    }

    public Report withCause(Cause other) {
        return new Report(
                attempt,
                state,
                received,
                detail,
                attached,
                lanes,
                degraded,
                stall,
                other,
                nodeSilent,
                collectiveBytes,
                separateWorlds,
                unstartedRoles);
    }

    public Report receivedAt(Instant time) {
        return new Report(
                attempt,
                state,
                time,
                detail,
                attached,
                lanes,
                degraded,
                stall,
                cause,
                nodeSilent,
                collectiveBytes,
                separateWorlds,
                unstartedRoles);
    }

    public Report withSilentNode() {
        return new Report(
                attempt,
                state,
                received,
                detail,
                attached,
                lanes,
                degraded,
                stall,
                cause,
                true,
                collectiveBytes,
                separateWorlds,
                unstartedRoles);
    }
}
