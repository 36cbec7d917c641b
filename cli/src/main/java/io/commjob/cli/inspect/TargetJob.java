package io.commjob.cli.inspect;

import io.commjob.cli.common.LocalJobs;
import io.commjob.cli.common.UserError;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The job that a command is about: one that {@code commjob run} is running here, or else one on the cluster. */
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

    /** The job of this name that runs on this machine, unless a flag asks for the cluster. */
    Optional<LocalJobs.Entry> local() {
        if (!name.matches("[a-z0-9]([-.a-z0-9]*[a-z0-9])?")) {
            throw new UserError("\"" + name + "\" is not the name of a job");
        }
        List<LocalJobs.Entry> local = kubectlFlags().isEmpty() ? LocalJobs.named(name) : List.of();
        if (local.size() > 1) {
            throw new UserError(local.size() + " jobs named " + name
                    + " run on this machine; give each its own with commjob run --name");
        }
        return local.stream().findFirst();
    }

    Kubectl kubectl() {
        return new Kubectl(kubectlFlags());
    }

    /** Words the cluster's answer for a user who may have meant a local job. */
    UserError notFound(UserError ofCluster) throws InterruptedException {
        if (!kubectlFlags().isEmpty()) {
            return ofCluster;
        }
        return new UserError(
                "no job named " + name
                        + " runs on this machine; a local job can be inspected only until it ends, unless a rank has failed"
                        + (kubectl().hasContext() ? ". On the cluster, " + ofCluster.getMessage() : ""),
                ofCluster);
    }

    List<String> kubectlFlags() {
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
