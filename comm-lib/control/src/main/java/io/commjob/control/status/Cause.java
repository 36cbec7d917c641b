package io.commjob.control.status;

import io.commjob.control.support.MayBeAbsent;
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
 * @param stderr its last lines of standard error, or an empty text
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
    public static final int MAX_STDERR_CHARS = 2048;

    /** The kinds of fault. */
    public enum Kind {
        /** A rank exited with a code other than 0, or was killed. */
        RANK_FAILED("RankFailed", true),
        /** Others failed for want of a rank that had left, or that never made the call. */
        RANK_MISSING("RankMissing", true),
        /** The launcher went away, and so the app's container: the pod must be replaced. */
        LAUNCHER_LOST("LauncherLost", true),
        /** A sidecar died or met a fault of its own. */
        SIDECAR_LOST("SidecarLost", true),
        /** A sidecar fell silent: it is frozen, its node is gone, or the link to it is cut. */
        POD_UNREACHABLE("PodUnreachable", true),
        /** The data connection between two live sidecars broke. */
        LINK_FAILED("LinkFailed", true),
        /** A pod was told to stop, as by an eviction, so all ranks were. It is never a success, whatever they exit with. */
        TERMINATED("Terminated", true),
        /** The app's command cannot be started. */
        COMMAND_FAILED("CommandFailed", false),
        /** A sidecar cannot open its transport or its arenas, or the pods' settings disagree. */
        SETUP_FAILED("SetupFailed", false),
        /** RDMA is required and a pod cannot use it. */
        RDMA_UNAVAILABLE("RdmaUnavailable", false);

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
}
