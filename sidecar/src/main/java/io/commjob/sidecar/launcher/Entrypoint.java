package io.commjob.sidecar.launcher;

import io.commjob.control.settings.Order;
import io.commjob.control.settings.PodDirectory;
import io.commjob.control.settings.PodShape;
import io.commjob.sidecar.support.Log;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.function.Consumer;

/**
 * Stands for the launcher of an app that runs from its image's ENTRYPOINT. The kubelet starts the app once the
 * sidecar's start-up probe passes. The operator tells of its exit in an order, and stops it by ending the pod.
 */
public final class Entrypoint implements Launcher {
    private final PodDirectory directory;
    private Consumer<LauncherEvent> consumer = _ -> {};
    private volatile boolean started;
    private boolean exited;

    public Entrypoint(PodDirectory directory) {
        this.directory = directory;
    }

    public boolean mayStart() {
        return started;
    }

    public void onOrder(Order order) {
        if (order instanceof Order.Finish) {
            finish();
        } else if (order instanceof Order.Run run && run.exitCode() != null && !exited) {
            exited = true;
            consumer.accept(new ProcessExit(ProcessExit.WHOLE_POD, false, run.exitCode(), ""));
            consumer.accept(LauncherEvent.State.IDLE);
        }
    }

    /** The kubelet stops a sidecar only after the app. */
    public void onSidecarStopping() {
        consumer.accept(LauncherEvent.State.IDLE);
    }

    @Override
    public void listen(Consumer<LauncherEvent> events) {
        consumer = events;
        consumer.accept(LauncherEvent.State.READY);
    }

    @Override
    public void run(int attempt, String masterAddress, Duration grace, PodShape shape) {
        started = true;
    }

    @Override
    public void stop(Duration delay) {}

    @Override
    public void finish() {
        try {
            Files.write(directory.finished(), new byte[0]);
        } catch (IOException e) {
            Log.warn("cannot let the pod end: " + e);
        }
    }

    @Override
    public void ping() {
        consumer.accept(LauncherEvent.State.ALIVE);
    }

    @Override
    public void disconnect() {}
}
