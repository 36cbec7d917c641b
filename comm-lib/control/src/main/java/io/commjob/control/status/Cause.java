package io.commjob.control.status;

import io.commjob.control.support.Json.MayBeAbsent;
import io.commjob.control.support.Json.UnknownAs;
import io.commjob.control.support.Text;
import org.jspecify.annotations.Nullable;

/**
 * Why an attempt ended early: the first fault, not the cascade after it.
 *
 * @param message one sentence that names the culprit
 * @param pod the culprit's index among the job's pods
 * @param rank the culprit, if it is one rank
 * @param exitCode how a failed rank ended, as a shell counts it: 128 plus the number for a signal
 * @param signal the signal that killed it, such as SIGKILL
 * @param stderr its last lines of standard error, or an empty string
 */
public record Cause(
        Kind kind,
        String message,
        int pod,
        String podName,
        @MayBeAbsent @Nullable Integer rank,
        @MayBeAbsent @Nullable Integer exitCode,
        @MayBeAbsent @Nullable String signal,
        String stderr) {
    public static final int MAX_MESSAGE_CHARS = 1024;
    private static final int MAX_STDERR_CHARS = 2048;

    /** The kinds of fault. */
    @UnknownAs("UNKNOWN")
    public enum Kind {
        /** A rank exited with a code other than 0, or was killed. */
        RANK_FAILED("RankFailed", true),
        /** Other ranks failed while waiting for a rank that had left or never made the call. */
        RANK_MISSING("RankMissing", true),
        /** The launcher exited, which ends the app's container, so the pod must be replaced. */
        LAUNCHER_LOST("LauncherLost", true),
        /** The launcher does not answer, so the pod must be replaced. */
        LAUNCHER_FROZEN("LauncherFrozen", true),
        /** A sidecar died or had an internal error. */
        SIDECAR_LOST("SidecarLost", true),
        /** A sidecar sends no heartbeats: it is frozen, its node is gone, or the link to it is cut. */
        POD_UNREACHABLE("PodUnreachable", true),
        /** The data connection between two live sidecars broke. */
        LINK_FAILED("LinkFailed", true),
        /** A pod was told to stop, as by an eviction. The attempt fails even if all ranks exit 0. */
        TERMINATED("Terminated", true),
        /** A call has waited for longer than stallTimeout. */
        STALLED("Stalled", true),
        /** One pod has failed the node check, or has the links that are dead or slow. */
        NODE_CHECK_FAILED("NodeCheckFailed", true),
        /** The node check has failed everywhere, so no node is to blame. */
        CHECK_FAILED("CheckFailed", true),
        /** The app's command cannot be started. */
        COMMAND_FAILED("CommandFailed", false),
        /** A sidecar cannot open its transport or its arenas, or the pods' settings disagree. */
        SETUP_FAILED("SetupFailed", false),
        /** RDMA is required and a pod cannot use it. */
        RDMA_UNAVAILABLE("RdmaUnavailable", false),
        /** A kind that a newer sidecar has added. The message still explains the fault. */
        UNKNOWN("UnknownCause", true);

        private final String reason;
        private final boolean retriable;

        Kind(String reason, boolean retriable) {
            this.reason = reason;
            this.retriable = retriable;
        }

        /** The name that conditions, Events and metrics use. */
        public String reason() {
            return reason;
        }

        /** Whether another attempt could end differently. */
        public boolean retriable() {
            return retriable;
        }
    }

    public Cause {
        message = Text.clip(message, MAX_MESSAGE_CHARS);
        stderr = stderr.substring(Math.max(0, stderr.length() - MAX_STDERR_CHARS));
    }

    /** A fault of a whole pod. */
    public static Cause ofPod(Kind kind, String message, int pod, String podName) {
        return new Cause(kind, message, pod, podName, null, null, null, "");
    }

    public Cause withMessage(String newMessage) {
        return new Cause(kind, newMessage, pod, podName, rank, exitCode, signal, stderr);
    }
}
