package io.commjob.cli.run;

import io.commjob.cli.common.SidecarClient;
import io.commjob.control.settings.LauncherConfig;
import io.commjob.control.settings.PodDirectory;
import io.commjob.control.settings.PodIdentity;
import io.commjob.control.settings.PodShape;
import io.commjob.control.settings.Ports;
import io.commjob.control.settings.SidecarSettings;
import io.commjob.control.settings.SidecarSettings.TransportSettings;
import io.commjob.control.status.HttpApi;
import io.commjob.crds.CommJobStatus;
import io.commjob.lifecycle.plan.JobPlan;
import io.commjob.lifecycle.plan.PodPlan;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** Builds the command lines and environments of a local pod's sidecar and launcher. */
final class LocalPodFactory {
    private static final File DEV_NULL = new File("/dev/null");

    /** One pod, before its processes start. */
    record Pod(
            PodPlan plan,
            String name,
            int attempt,
            String token,
            SidecarSettings settings,
            ProcessBuilder sidecar,
            ProcessBuilder launcher) {}

    private final Installation installation;
    private final JobDirectory jobDirectory;
    private final boolean prefix;
    private final String uid = UUID.randomUUID().toString();
    private final String secret = UUID.randomUUID().toString();
    private final String token = UUID.randomUUID().toString();
    private final int masterPort;

    LocalPodFactory(Installation installation, JobDirectory jobDirectory, boolean prefix) throws IOException {

        this.installation = installation;
        this.jobDirectory = jobDirectory;
        this.prefix = prefix;
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            masterPort = free.getLocalPort();
        }
    }

    String token() {
        return token;
    }

    Pod pod(JobPlan job, PodPlan plan, CommJobStatus status) throws IOException {
        String name = plan.name(status);
        int attempt = status.attempt();
        PodDirectory directory = jobDirectory.addPod(plan.index(), attempt);
        PodShape shape = job.shape(plan);
        ProcessBuilder launcher = launcher(job, plan, name, directory);
        // The order file has its own folder, so that other files do not wake the sidecar's directory watch.
        Path orderFile =
                Files.createDirectory(directory.root().resolve("order")).resolve("order");
        // Local pods connect over loopback, whatever interface the manifest names.
        TransportSettings transport = job.transport().settings();
        SidecarSettings settings = new SidecarSettings(
                uid,
                job.name(),
                shape,
                directory,
                orderFile,
                Ports.ANY,
                new TransportSettings(transport.backend(), transport.rdma(), transport.sharedMemory(), ""),
                plan.role().arenaBytes(),
                job.timeouts(plan.role()),
                launcher.environment().getOrDefault(SidecarSettings.ALGORITHMS, ""),
                SidecarSettings.wantsWarmUp(launcher.environment()),
                job.mpi(),
                job.attempts());
        return new Pod(plan, name, attempt, token, settings, sidecar(job, name, settings), launcher);
    }

    private ProcessBuilder sidecar(JobPlan job, String name, SidecarSettings settings) {
        ProcessBuilder builder = child(List.of(
                installation.launcher().toString(),
                "--child",
                installation.sidecar().toString()));
        // The settings leave these out at their defaults, so the caller's values must not be inherited.
        List.of(SidecarSettings.WARM_UP, SidecarSettings.LAUNCH_ONCE, SidecarSettings.MPI_COLLECTIVES)
                .forEach(builder.environment()::remove);
        settings.attempts().toEnvironment().keySet().forEach(builder.environment()::remove);
        builder.environment().put(HttpApi.TOKEN_VARIABLE, token);
        builder.environment().putAll(job.transport().env());
        builder.environment().putAll(settings.toEnvironment());
        builder.environment()
                .putAll(new PodIdentity(name, AppContainer.NODE, SidecarClient.LOOPBACK, secret).toEnvironment());
        return builder.redirectErrorStream(true);
    }

    private ProcessBuilder launcher(JobPlan job, PodPlan plan, String name, PodDirectory directory) {
        LauncherConfig launch = job.launcherConfig(plan, directory, SidecarClient.LOOPBACK, masterPort);
        Map<String, String> defaults = launch.environment();
        if (!job.isFlexible()) {
            defaults.put(LauncherConfig.COMPLETION_INDEX, String.valueOf(plan.indexInRole()));
        }
        AppContainer app = new AppContainer(plan, name, defaults, System.getenv());
        List<String> words = new ArrayList<>(launch.commandPrefix("", Map.of()));
        words.add(1, "--local");
        words.addAll(app.command());
        ProcessBuilder builder = child(words);
        Map<String, String> environment = builder.environment();
        // The launcher would take the caller's values for the user's own choice.
        LauncherConfig.placeVariables(launch.shape(), 0, "").keySet().forEach(environment::remove);
        environment.remove(LauncherConfig.COMPLETION_INDEX);
        environment.putAll(app.variables());
        environment.put(
                "PATH", installation.extendPath(environment.getOrDefault("PATH", "/usr/local/bin:/usr/bin:/bin")));
        if (job.worldSize() > 1) {
            environment.putIfAbsent("OMP_NUM_THREADS", "1"); // all pods share this machine's cores
        }
        if (prefix) {
            environment.put("COMMJOB_PREFIX_OUTPUT", "1");
        }
        AppContainer.workingDirectory(plan.role()).ifPresent(folder -> builder.directory(folder.toFile()));
        return builder;
    }

    private static ProcessBuilder child(List<String> words) {
        ProcessBuilder builder = new ProcessBuilder(words).redirectInput(DEV_NULL);
        builder.environment().remove("_JAVA_SR_SIGNUM"); // bin/commjob has set it for this JVM
        builder.environment()
                .put("COMMJOB_RUN_PID", String.valueOf(ProcessHandle.current().pid()));
        return builder;
    }
}
