package io.commjob.sidecar.pod;

import io.commjob.control.protocol.Message;
import io.commjob.control.settings.PodShape;
import io.commjob.control.status.Cause;
import io.commjob.sidecar.launcher.Launcher;
import io.commjob.sidecar.launcher.ProcessExit;
import io.commjob.sidecar.remote.RemoteStart;
import io.commjob.sidecar.support.ControlLoop;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Keeps remote start open while the command of an attempt runs. In a job without launch Once it does nothing. */
final class LaunchOnce {
    private static final String UNUSED = "the command started nothing in the job's other pods:"
            + " with launch Once it must do that itself, as mpirun does; their names are in $COMMJOB_HOSTFILE";

    private final LocalPod pod;
    private final ControlLoop loop;
    private final Launcher launcher;
    private final FaultReporter faults;
    private final Consumer<Message> coordinator;
    private @Nullable RemoteStart remote;

    LaunchOnce(LocalPod pod, ControlLoop loop, Launcher launcher, FaultReporter faults, Consumer<Message> coordinator) {
        this.pod = pod;
        this.loop = loop;
        this.launcher = launcher;
        this.faults = faults;
        this.coordinator = coordinator;
    }

    /** Returns false if it has reported a fault. */
    boolean open(List<Message.Peer> peers) {
        try {
            if (pod.settings().mpi().launchOnce()) {
                remote = new RemoteStart(pod.settings(), peers, loop, coordinator);
            }
            return true;
        } catch (IOException e) {
            faults.report(Cause.Kind.SETUP_FAILED, pod.describe() + " cannot prepare remote start: " + e);
            return false;
        }
    }

    void received(Message.Remote message) {
        if (remote != null) {
            remote.received(message);
        }
    }

    /** The command has exited, or in another pod the server has. */
    void exited(ProcessExit exit, boolean undisturbed) {
        PodShape shape = pod.settings().shape();
        boolean succeeded = shape.index() == 0 && undisturbed && !exit.failed();
        if (remote != null) {
            if (succeeded && shape.pods() > 1 && !remote.reachedOtherPod()) {
                launcher.warn(UNUSED);
            }
            remote.closeWhenIdle();
        }
    }

    void close() {
        if (remote != null) {
            remote.close();
        }
    }
}
