package io.commjob.sidecar;

import io.commjob.control.settings.PodIdentity;
import io.commjob.control.settings.Ports;
import io.commjob.control.settings.SidecarSettings;
import io.commjob.control.status.HttpApi;
import io.commjob.control.support.AtomicFiles;
import io.commjob.control.support.ControlException;
import io.commjob.control.support.Json;
import io.commjob.sidecar.coordinator.Coordinator;
import io.commjob.sidecar.http.HttpEndpoints;
import io.commjob.sidecar.launcher.Entrypoint;
import io.commjob.sidecar.launcher.FileInjector;
import io.commjob.sidecar.launcher.Launcher;
import io.commjob.sidecar.launcher.LauncherSocket;
import io.commjob.sidecar.pod.LocalPod;
import io.commjob.sidecar.pod.Sidecar;
import io.commjob.sidecar.support.Log;
import io.commjob.sidecar.support.StatusPublisher;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.Map;

/** The sidecar's process. All its settings come from the environment. */
public final class Main {
    private Main() {}

    public static void main(String[] arguments) {
        // The other pods notice a crash, but a sidecar with a dead thread would hang its job.
        Thread.setDefaultUncaughtExceptionHandler((thread, fault) -> {
            Log.warn("the sidecar has a bug, in thread " + thread.getName(), fault);
            Runtime.getRuntime().halt(1);
        });
        try {
            start(System.getenv());
        } catch (ControlException e) {
            fail(String.valueOf(e.getMessage()));
        } catch (IOException e) {
            fail("cannot set up the pod's directory: " + e);
        }
    }

    private static void start(Map<String, String> environment) throws IOException {
        SidecarSettings settings = SidecarSettings.fromEnvironment(environment);
        PodIdentity identity = PodIdentity.fromEnvironment(environment);
        FileInjector.copy(
                Path.of(environment.getOrDefault("COMMJOB_HOME", "."), "inject"),
                settings.directory().root());

        LocalPod pod = new LocalPod(settings, identity);
        StatusPublisher publisher = new StatusPublisher(settings.job());
        Ports wanted = settings.ports();
        try {
            InetSocketAddress control = new InetSocketAddress(identity.address(), wanted.control());
            Coordinator coordinator =
                    settings.shape().index() == 0 || settings.attempts().flexible()
                            ? new Coordinator(settings, control, pod.secret(), publisher)
                            : null;
            Launcher launcher = Boolean.parseBoolean(environment.get(SidecarSettings.ENTRYPOINT))
                    ? new Entrypoint(settings.directory())
                    : new LauncherSocket(settings.directory().launcherSocket());
            Sidecar sidecar = new Sidecar(pod, launcher, publisher, coordinator);

            int httpPort = new HttpEndpoints(
                            settings, sidecar, publisher, environment.getOrDefault(HttpApi.TOKEN_VARIABLE, ""))
                    .serve(new InetSocketAddress(identity.address(), wanted.http()));
            Runtime.getRuntime().addShutdownHook(new Thread(sidecar::stop));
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

    private static void fail(String reason) {
        System.err.println("commjob-sidecar: " + reason);
        Runtime.getRuntime().halt(1);
    }
}
