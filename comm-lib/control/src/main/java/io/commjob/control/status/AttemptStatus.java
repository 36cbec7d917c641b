package io.commjob.control.status;

import io.commjob.control.support.ApiVersion;
import io.commjob.control.support.Json;
import io.commjob.control.support.Json.MayBeAbsent;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The document at {@code /status}. The coordinator's copy is authoritative. Every other sidecar serves its own view,
 * which is used when the coordinator is lost.
 *
 * <p>Nothing in it changes while a healthy job runs, so long polls stay idle.
 *
 * @param version the {@link ApiVersion} that it is written in
 * @param job the job's UID
 * @param attempt -1 before the first order
 * @param revision changes whenever another field does; a long poll passes it back
 * @param waitingFor while joining, a sentence that names the missing pods
 * @param attached whether any rank has opened a session; until then the transport is unused
 * @param lanes the transports and devices in use between pods, such as {@code tcp/eth0}, sorted
 * @param degraded a sentence, if RDMA is preferred and some pod does not use it
 * @param cause present when draining or failed
 * @param collectiveBytes present after a success, if the job's MPI collectives could use the sidecars
 * @param separateWorlds a sentence, if the ranks use a training framework and have not formed one world
 * @param unstartedRoles in a flexible job, the roles in which some pod has not started its ranks yet
 */
public record AttemptStatus(
        int version,
        String job,
        int attempt,
        long revision,
        State state,
        @MayBeAbsent @Nullable String waitingFor,
        boolean attached,
        List<String> lanes,
        @MayBeAbsent @Nullable String degraded,
        @MayBeAbsent @Nullable Stall stall,
        @MayBeAbsent @Nullable Cause cause,
        @MayBeAbsent @Nullable CollectiveBytes collectiveBytes,
        @MayBeAbsent @Nullable String separateWorlds,
        @MayBeAbsent @Nullable List<String> unstartedRoles) {
    /** A reader may refuse a longer document. */
    public static final int MAX_BYTES = 64 * 1024;

    /** The states of an attempt, in order. An unknown state must neither end nor restart a job. */
    @Json.UnknownAs("RUNNING")
    public enum State {
        JOINING,
        RUNNING,
        /** Every rank has had SIGTERM, and calls still work so that it can checkpoint. FAILED follows. */
        DRAINING,
        /** Every rank exited 0. */
        SUCCEEDED,
        /** The attempt is aborted. Its ranks may still be exiting; a new order takes effect once they have. */
        FAILED;

        public boolean ended() {
            return this == SUCCEEDED || this == FAILED;
        }
    }

    /**
     * A call that has waited too long.
     *
     * @param ranks the first few ranks that it waits for
     */
    public record Stall(String message, List<Integer> ranks) {}

    /** The one field that every version has. */
    public record StatusVersion(@MayBeAbsent @Nullable Integer version) {}

    public AttemptStatus {
        version = Math.max(1, version);
    }

    /** A status with only the state and the cause. */
    public static AttemptStatus of(String job, int attempt, State state, @Nullable Cause cause) {
        return new AttemptStatus(
                ApiVersion.CURRENT,
                job,
                attempt,
                0,
                state,
                null,
                false,
                List.of(),
                null,
                null,
                cause,
                null,
                null,
                null);
    }

    /** An attempt that has not begun to run, and why. */
    public static AttemptStatus waiting(String job, int attempt, String why) {
        return new AttemptStatus(
                ApiVersion.CURRENT,
                job,
                attempt,
                0,
                State.JOINING,
                why,
                false,
                List.of(),
                null,
                null,
                null,
                null,
                null,
                null);
    }

    /** The version is checked first, since the other fields may differ in an unknown one. */
    public static AttemptStatus parse(byte[] json) {
        Integer version = Json.read(json, StatusVersion.class).version();
        ApiVersion.requireReadable("status document", version == null ? 1 : version);
        return Json.read(json, AttemptStatus.class);
    }

    public AttemptStatus with(int version, long revision) {
        return new AttemptStatus(
                version,
                job,
                attempt,
                revision,
                state,
                waitingFor,
                attached,
                lanes,
                degraded,
                stall,
                cause,
                collectiveBytes,
                separateWorlds,
                unstartedRoles);
    }
}
