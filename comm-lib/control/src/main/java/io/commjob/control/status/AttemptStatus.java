package io.commjob.control.status;

import io.commjob.control.support.Json;
import io.commjob.control.support.MayBeAbsent;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The document at {@code /status}. The coordinator's speaks for the attempt. Every other sidecar serves what it has
 * heard, which matters when the coordinator is the one lost.
 *
 * <p>It holds nothing that changes while a healthy job runs, so a long poll sleeps.
 *
 * @param job the job's UID
 * @param attempt -1 before the first order
 * @param revision differs whenever anything else does; a long poll passes it back
 * @param waitingFor while joining, a sentence that names the missing pods
 * @param attached whether any rank has opened a session; if none has, nothing is known of the app's wire
 * @param lanes the wires between pods as their endpoints report them, such as {@code tcp/eth0}, sorted
 * @param degraded a sentence, if RDMA is preferred and some pod does without
 * @param cause present when draining or failed
 */
public record AttemptStatus(
        String job,
        int attempt,
        long revision,
        State state,
        @MayBeAbsent @Nullable String waitingFor,
        boolean attached,
        List<String> lanes,
        @MayBeAbsent @Nullable String degraded,
        @MayBeAbsent @Nullable Stall stall,
        @MayBeAbsent @Nullable Cause cause) {
    /** A reader may refuse a longer document. */
    public static final int MAX_BYTES = 64 * 1024;

    /** The states of an attempt, in order. */
    public enum State {
        JOINING,
        RUNNING,
        /** Every rank has had SIGTERM, and calls still work so that it can checkpoint. FAILED follows. */
        DRAINING,
        /** Every rank exited 0. */
        SUCCEEDED,
        /** The attempt is aborted. Its ranks may still be exiting; sidecars see to that before they obey a new order. */
        FAILED;

        public boolean ended() {
            return this == SUCCEEDED || this == FAILED;
        }
    }

    /**
     * A call that has waited too long.
     *
     * @param ranks the first few ranks that hold it up
     */
    public record Stall(String message, List<Integer> ranks) {}

    public static AttemptStatus parse(byte[] json) {
        return Json.read(json, AttemptStatus.class);
    }

    /** Whether this is about the given attempt; an address may have passed to another job's pod. */
    public boolean describes(String jobUid, int attemptNumber) {
        return job.equals(jobUid) && attempt == attemptNumber;
    }
}
