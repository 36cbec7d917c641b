package io.commjob.sidecar;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.commjob.control.settings.PodIdentity;
import io.commjob.control.settings.Ports;
import io.commjob.control.settings.SidecarSettings;
import io.commjob.control.support.AtomicFiles;
import io.commjob.control.support.ControlException;
import io.commjob.control.support.Json;
import io.commjob.sidecar.coordinator.Coordinator;
import io.commjob.sidecar.http.Endpoints;
import io.commjob.sidecar.pod.Injection;
import io.commjob.sidecar.pod.Sidecar;
import io.commjob.sidecar.rendezvous.JobSecret;
import io.commjob.sidecar.support.Log;
import io.commjob.sidecar.support.StatusBoard;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;

/** The sidecar's process. Everything that it is told is in its environment. */
public final class Main {
    /** Beyond the ranks' grace period, for the attempt to end and its arenas to be freed. */
    private static final Duration STOP_MARGIN = Duration.ofSeconds(5);

    private Main() {}

    public static void main(String[] arguments) {
        // A restart is clean, and is noticed; a sidecar with one thread missing would hang its job.
        Thread.setDefaultUncaughtExceptionHandler((thread, fault) -> {
            Log.warn("the sidecar has a bug, in thread " + thread.getName(), fault);
            Runtime.getRuntime().halt(1);
        });
        try {
            start(System.getenv());
        } catch (ControlException e) {
            refuse(String.valueOf(e.getMessage()));
        } catch (IOException e) {
            refuse("cannot set up the pod's directory: " + e);
        }
    }

    private static void start(Map<String, String> environment) throws IOException {
        SidecarSettings settings = SidecarSettings.fromEnvironment(environment);
        PodIdentity identity = PodIdentity.fromEnvironment(environment);
        Injection.copy(
                Path.of(environment.getOrDefault("COMMJOB_HOME", "."), "inject"),
                settings.directory().root());

        JobSecret secret = new JobSecret(settings.job(), identity.secret());
        StatusBoard board = new StatusBoard(settings.job());
        Ports wanted = settings.ports();
        try {
            Coordinator coordinator = settings.shape().index() == 0
                    ? new Coordinator(
                            settings, new InetSocketAddress(identity.address(), wanted.control()), secret, board)
                    : null;
            Sidecar sidecar = new Sidecar(settings, identity, secret, board, coordinator);

            int httpPort = new Endpoints(settings, sidecar, board)
                    .serve(new InetSocketAddress(identity.address(), wanted.http()));
            Runtime.getRuntime()
                    .addShutdownHook(
                            new Thread(() -> stop(sidecar, settings.timeouts().grace())));
            sidecar.start();
            Ports bound = new Ports(coordinator == null ? 0 : coordinator.port(), httpPort, wanted.data());
            AtomicFiles.write(settings.directory().ports(), Json.write(bound));
            Log.info(identity + " is ready, with HTTP at port " + httpPort);
        } catch (BindException e) {
            throw new ControlException(
                    "cannot listen at %s on ports %d and %d: %s"
                            .formatted(identity.address(), wanted.control(), wanted.http(), e.getMessage()),
                    e);
        }
    }

    /** The other pods' ranks may still be checkpointing with this pod's help, so SIGTERM does not end it at once. */
    private static void stop(Sidecar sidecar, Duration grace) {
        try {
            sidecar.stop().get(grace.plus(STOP_MARGIN).toMillis(), MILLISECONDS);
        } catch (ExecutionException | InterruptedException | TimeoutException e) {
            Log.warn("stopping before the attempt has ended");
        }
    }

    private static void refuse(String reason) {
        System.err.println("commjob-sidecar: " + reason);
        Runtime.getRuntime().halt(1);
    }
}
