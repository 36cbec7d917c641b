package io.commjob.cli.inspect;

import io.commjob.cli.common.LocalJobs;
import io.commjob.cli.common.SidecarClient;
import io.commjob.cli.common.UserError;
import io.commjob.control.status.JobReport;
import io.commjob.control.support.Json;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The job to inspect: one that {@code commjob run} is running here, or else one on the cluster. */
final class TargetJob {
    static final Duration TIMEOUT = Duration.ofSeconds(30);

    @Parameters(paramLabel = "NAME", description = "The job's name.")
    private String name = "";

    @Option(
            names = {"-n", "--namespace"},
            paramLabel = "NAMESPACE",
            description = "As for kubectl.")
    private @Nullable String namespace;

    @Option(names = "--context", paramLabel = "CONTEXT", description = "As for kubectl.")
    private @Nullable String context;

    @Option(names = "--kubeconfig", paramLabel = "FILE", description = "As for kubectl.")
    private @Nullable String kubeconfig;

    String name() {
        return name;
    }

    /** Asks the job's coordinator for one of its reports. */
    JobReport fetch(String path) throws InterruptedException {
        if (!name.matches("[a-z0-9]([-.a-z0-9]*[a-z0-9])?")) {
            throw new UserError("\"" + name + "\" is not the name of a job");
        }
        List<String> flags = kubectlFlags();
        List<LocalJobs.Entry> local = flags.isEmpty() ? LocalJobs.named(name) : List.of();
        if (local.size() > 1) {
            throw new UserError(local.size() + " jobs named " + name
                    + " run on this machine; give each its own with commjob run --name");
        }
        try {
            byte[] json = local.isEmpty()
                    ? new Kubectl(flags).fromCoordinator(name, path)
                    : new SidecarClient(local.getFirst().httpPort()).get(path, TIMEOUT);
            return Json.read(json, JobReport.class);
        } catch (IOException e) {
            throw new UserError("the coordinator of job " + name + " does not answer: " + e.getMessage(), e);
        }
    }

    private List<String> kubectlFlags() {
        List<String> flags = new ArrayList<>();
        if (namespace != null) {
            flags.add("--namespace=" + namespace);
        }
        if (context != null) {
            flags.add("--context=" + context);
        }
        if (kubeconfig != null) {
            flags.add("--kubeconfig=" + kubeconfig);
        }
        return flags;
    }
}
