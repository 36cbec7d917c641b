package io.commjob.sidecar.pod;

import io.commjob.control.status.Cause;
import io.commjob.control.support.MessageFormat;
import io.commjob.sidecar.launcher.Launcher;
import io.commjob.sidecar.launcher.LauncherEvent;
import io.commjob.sidecar.launcher.ProcessExit;
import io.commjob.sidecar.support.ControlLoop;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Has the launcher run the node check's command, once in an attempt. Runs on the sidecar's loop. */
final class CheckCommand {
    private static final Duration GRACE = Duration.ofSeconds(1);

    private final LocalPod pod;
    private final ControlLoop loop;
    private final Launcher launcher;
    private boolean done;
    private ControlLoop.@Nullable Timer deadline;
    private @Nullable Cause failure;

    CheckCommand(LocalPod pod, ControlLoop loop, Launcher launcher) {
        this.pod = pod;
        this.loop = loop;
        this.launcher = launcher;
        done = !pod.settings().attempts().checkCommand();
    }

    boolean isDone() {
        return done;
    }

    boolean isRunning() {
        return deadline != null;
    }

    @Nullable Cause failure() {
        return failure;
    }

    void start(int attempt, String masterAddress) {
        Duration timeout = Objects.requireNonNull(pod.settings().attempts().checkTimeout());
        launcher.check(attempt, masterAddress, GRACE, pod.settings().shape());
        deadline = loop.after(timeout, () -> {
            fail("has not ended within " + MessageFormat.time(timeout), "");
            launcher.stop(Duration.ZERO);
        });
    }

    /** Returns whether the event was about the check's process. */
    boolean onLauncherEvent(LauncherEvent event) {
        if (deadline == null) {
            return false;
        }
        if (event instanceof ProcessExit exit) {
            if (exit.failed()) {
                fail(exit.describe(), exit.stderr());
            }
            return true;
        } else if (event instanceof LauncherEvent.Unstartable(String reason)) {
            fail(reason, "");
            return true;
        } else if (event == LauncherEvent.State.IDLE
                || event == LauncherEvent.State.DISCONNECTED
                || event == LauncherEvent.State.FROZEN) {
            deadline.cancel();
            deadline = null;
            done = event == LauncherEvent.State.IDLE;
        }
        return false;
    }

    private void fail(String how, String stderr) {
        if (failure == null) {
            String message = "the node check of " + pod.describe() + " " + how;
            failure = new Cause(
                    Cause.Kind.NODE_CHECK_FAILED,
                    message,
                    pod.settings().shape().index(),
                    pod.identity().name(),
                    null,
                    null,
                    null,
                    stderr);
        }
    }
}
