package io.commjob.cli.inspect;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.cli.common.LocalJobs;
import io.commjob.cli.common.SidecarClient;
import io.commjob.cli.common.UserError;
import io.commjob.control.status.AttemptStatus;
import io.commjob.control.status.HttpApi;
import io.commjob.control.status.JobReport;
import io.commjob.control.support.ApiVersion;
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

    /** Asks the job's coordinator for one of its reports. Between attempts it knows only the last one's trace. */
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
            return local.isEmpty() ? fromCluster(new Kubectl(flags), path) : fromLocalJob(local.getFirst(), path);
        } catch (IOException e) {
            if (!local.isEmpty() && LocalJobs.named(name).isEmpty()) {
                throw new UserError("job " + name + " has just ended", e);
            }
            throw new UserError("the coordinator of job " + name + " does not answer: " + e.getMessage(), e);
        }
    }

    private JobReport fromLocalJob(LocalJobs.Entry job, String path) throws IOException {
        if (job.waiting() != null && (path.equals(HttpApi.RANKS) || job.httpPort() == 0)) {
            return waiting("", job.attempt(), job.waiting());
        }
        return Json.read(new SidecarClient(job.httpPort()).get(path, TIMEOUT), JobReport.class);
    }

    private JobReport fromCluster(Kubectl kubectl, String path) throws IOException, InterruptedException {
        JsonNode job;
        try {
            job = kubectl.get("commjobs.commjob.io", name);
        } catch (UserError e) {
            if (!kubectl.flags().isEmpty()) {
                throw e;
            }
            throw new UserError(
                    "no job named " + name + " runs on this machine; a local job can be inspected only until it ends"
                            + (kubectl.hasContext() ? ". On the cluster, " + e.getMessage() : ""),
                    e);
        }
        JsonNode status = job.path("status");
        if (path.equals(HttpApi.RANKS) && status.path("phase").asText().equals("Restarting")) {
            return waiting(
                    job.at("/metadata/uid").asText(),
                    status.path("attempt").asInt(),
                    "Restarting: " + status.path("message").asText());
        }
        return Json.read(kubectl.fromCoordinator(name, path), JobReport.class);
    }

    private JobReport waiting(String uid, int attempt, String why) {
        var status = new AttemptStatus(
                ApiVersion.CURRENT,
                uid,
                attempt,
                0,
                AttemptStatus.State.JOINING,
                why,
                false,
                List.of(),
                null,
                null,
                null,
                null);
        return new JobReport(name, status, List.of(), List.of());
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
