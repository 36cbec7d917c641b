package io.commjob.cli.run;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.cli.common.UserError;
import io.commjob.cli.manifest.KubernetesFields;
import io.commjob.cli.manifest.Manifests;
import io.commjob.crds.CommJob;
import io.commjob.crds.Limits;
import io.commjob.lifecycle.plan.JobPlan;
import io.commjob.lifecycle.plan.JobReader;
import io.commjob.lifecycle.plan.Units;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The flags that describe a job. They build a manifest or override its fields, so one validation covers both. */
final class JobFlags {
    static final int MAX_PODS = 128;

    private static final int GRACE_SECONDS = 10;
    private static final int STARTUP_DEADLINE_SECONDS = 300;

    @Option(
            names = {"-f", "--filename"},
            paramLabel = "FILE",
            description = "A manifest with a CommJob; - is standard input.")
    private @Nullable String file;

    @Option(
            names = "--name",
            paramLabel = "NAME",
            description = "The job's name (default: local), or which job of the file to run.")
    private @Nullable String name;

    @Option(
            names = "--validate",
            arity = "1",
            paramLabel = "true|false",
            description = "Whether to refuse unknown fields in the pod template (default: true).")
    private boolean validate = true;

    @Option(names = "--pods", paramLabel = "P", description = "How many pods, each with a sidecar (default: 1).")
    private @Nullable Integer pods;

    @Option(names = "--ranks-per-pod", paramLabel = "R", description = "How many ranks in each pod (default: 1).")
    private @Nullable Integer ranksPerPod;

    @Option(
            names = "--min-pods",
            paramLabel = "N",
            description = "Makes the job elastic: commjob scale may take it down to this many pods.")
    private @Nullable Integer minPods;

    @Option(
            names = "--spares",
            paramLabel = "N",
            description = "How many further pods stand ready to take a lost pod's place.")
    private @Nullable Integer spares;

    @Option(
            names = "--launch",
            paramLabel = "per-rank|per-pod|once",
            description =
                    "With per-pod the command runs once in each pod, and starts the ranks itself. With once it runs in the first pod only, and starts them in all pods, as mpirun does.")
    private @Nullable String launch;

    @Option(
            names = "--mpi-collectives",
            paramLabel = "native|commjob",
            description = "With commjob an MPI program's collectives go through the sidecar (default: native).")
    private @Nullable String mpiCollectives;

    @Option(
            names = "--torch-backend",
            paramLabel = "native|commjob",
            description = "With commjob a PyTorch script that asks for Gloo gets our backend (default: native).")
    private @Nullable String torchBackend;

    @Option(names = "--transport", paramLabel = "tcp|shm|rdma", description = "Transport between pods (default: tcp).")
    private @Nullable String transport;

    @Option(names = "--backend", paramLabel = "ucx|libfabric", description = "The transport library (default: ucx).")
    private @Nullable String backend;

    @Option(names = "--shared-memory", paramLabel = "SIZE", description = "Each rank's arena size (default: 256Mi).")
    private @Nullable String sharedMemory;

    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            description = "How long a call may wait without progress (default: 10m).")
    private @Nullable String timeout;

    @Option(
            names = "--peer-timeout",
            paramLabel = "TIME",
            description = "How long a sidecar may be silent before the attempt fails (default: 10s).")
    private @Nullable String peerTimeout;

    @Option(
            names = "--stall-warning",
            paramLabel = "TIME",
            description = "How long a call may wait before a stall is reported (default: 1m).")
    private @Nullable String stallWarning;

    @Option(
            names = "--stall-timeout",
            paramLabel = "TIME",
            description = "How long a call may wait before the stall ends the attempt (default: no limit).")
    private @Nullable String stallTimeout;

    @Option(names = "--backoff-limit", paramLabel = "N", description = "Restarts after failures (default: 0).")
    private @Nullable Integer backoffLimit;

    @Option(
            names = "--max-backoff",
            paramLabel = "TIME",
            description = "The longest wait before a restart, up to 1m (default: 1m).")
    private String maxBackoff = "1m";

    @Parameters(paramLabel = "COMMAND", description = "What each rank runs.")
    private List<String> command = new ArrayList<>();

    private final List<String> warnings = new ArrayList<>();
    private ObjectNode manifest = JsonNodeFactory.instance.objectNode();

    /** What {@link #plan} has adjusted. */
    List<String> warnings() {
        return warnings;
    }

    /** The plan of the same job with another size of its elastic role. Call it after {@link #plan}. */
    JobPlan scaledTo(int elasticPods) {
        manifest.withObjectProperty("spec").put("pods", elasticPods);
        return JobReader.readManifest(manifest);
    }

    JobPlan plan() {
        manifest = file == null ? fromCommand() : fromFile(file);
        // Validate first, so that the overrides find only fields of the right type.
        JobReader.readManifest(manifest);
        applyOverrides(manifest.withObjectProperty("spec"));
        JobPlan plan = JobReader.readManifest(manifest);
        Units.duration(manifest.at("/spec/peerTimeout").asText())
                .filter(given -> !given.equals(plan.peerTimeout()))
                .ifPresent(_ -> warnings.add(
                        "the peer timeout is raised to 1 s: with less, healthy sidecars would miss their heartbeats"));
        if (plan.podCount() > MAX_PODS) {
            throw new UserError("the job has " + plan.podCount() + " pods, and one machine runs at most " + MAX_PODS);
        }
        return plan;
    }

    Duration maxBackOff() {
        return Units.duration(duration("--max-backoff", maxBackoff)).orElseThrow();
    }

    private ObjectNode fromFile(String path) {
        if (!command.isEmpty()
                || pods != null
                || ranksPerPod != null
                || launch != null
                || minPods != null
                || spares != null) {
            throw new UserError(
                    "-f cannot be combined with --pods, --min-pods, --spares, --ranks-per-pod, --launch or COMMAND, which the manifest sets");
        }
        ObjectNode document = Manifests.read(path, name);
        if (validate) {
            KubernetesFields.check(document);
        }
        return document;
    }

    private ObjectNode fromCommand() {
        if (command.isEmpty()) {
            throw new UserError("there is nothing to run: give a manifest with -f, or a command after --");
        }
        ObjectNode document = JsonNodeFactory.instance
                .objectNode()
                .put("apiVersion", CommJob.API_VERSION)
                .put("kind", CommJob.KIND);
        document.putObject("metadata").put("name", Objects.requireNonNullElse(name, "local"));
        ObjectNode spec = document.putObject("spec");
        spec.putObject("transport").put("rdma", "Disabled");
        int ranks = Objects.requireNonNullElse(ranksPerPod, 1);
        String launchMode = switch (oneOf(
                "--launch", Objects.requireNonNullElse(launch, "per-rank"), "per-rank", "per-pod", "once")) {
            case "per-pod" -> "PerPod";
            case "once" -> "Once";
            default -> "PerRank";
        };
        ObjectNode role = spec.putArray("roles")
                .addObject()
                .put("name", "worker")
                .put("pods", inRange("--pods", Objects.requireNonNullElse(pods, 1), 1, MAX_PODS))
                .put("ranksPerPod", inRange("--ranks-per-pod", ranks, 1, Limits.MAX_RANKS_PER_POD))
                .put("launch", launchMode);
        if (minPods != null) {
            role.put(
                    "minPods",
                    inRange("--min-pods", minPods, 1, role.get("pods").asInt()));
        }
        if (spares != null) {
            role.put("spares", inRange("--spares", spares, 0, MAX_PODS));
        }
        ObjectNode app = role.putObject("template")
                .putObject("spec")
                .put("terminationGracePeriodSeconds", GRACE_SECONDS)
                .putArray("containers")
                .addObject()
                .put("name", "app");
        // The shell has already expanded the arguments, so escape them against $(NAME) expansion.
        command.forEach(word -> app.withArrayProperty("command").add(word.replace("$", "$$")));
        return document;
    }

    private void applyOverrides(ObjectNode spec) {
        ObjectNode transportSpec = spec.withObjectProperty("transport");
        if (transport != null) {
            oneOf("--transport", transport, "tcp", "shm", "rdma");
            transportSpec.put("rdma", transport.equals("rdma") ? "Required" : "Disabled");
            transportSpec.put("sameNodeMemory", transport.equals("shm"));
        }
        if (backend != null) {
            transportSpec.put(
                    "backend", oneOf("--backend", backend, "ucx", "libfabric").equals("ucx") ? "UCX" : "Libfabric");
        }
        if ("shm".equals(transport) && transportSpec.path("backend").asText().equals("Libfabric")) {
            throw new UserError("--transport shm needs --backend ucx");
        }
        if (sharedMemory != null) {
            if (Units.quantity(sharedMemory).isEmpty()) {
                throw new UserError("--shared-memory must be a size such as 256Mi, not \"" + sharedMemory + "\"");
            }
            spec.put("sharedMemory", sharedMemory);
            for (JsonNode role : spec.path("roles")) {
                ((ObjectNode) role).remove("sharedMemory");
            }
        }
        applyTimeouts(spec);
        if (torchBackend != null) {
            boolean ours =
                    oneOf("--torch-backend", torchBackend, "native", "commjob").equals("commjob");
            spec.put("torchBackend", ours ? "CommJob" : "Native");
        }

        if (mpiCollectives != null) {
            boolean ours = oneOf("--mpi-collectives", mpiCollectives, "native", "commjob")
                    .equals("commjob");
            spec.withObjectProperty("mpi").put("collectives", ours ? "CommJob" : "Native");
        }
        applyPolicyOverrides(spec.withObjectProperty("runPolicy"));
    }

    private void applyTimeouts(ObjectNode spec) {
        if (timeout != null) {
            spec.put("collectiveTimeout", duration("--timeout", timeout));
        }
        if (peerTimeout != null) {
            spec.put("peerTimeout", duration("--peer-timeout", peerTimeout));
        }
        if (stallWarning != null) {
            spec.put("stallWarning", duration("--stall-warning", stallWarning));
        }
        if (stallTimeout != null) {
            spec.put("stallTimeout", duration("--stall-timeout", stallTimeout));
        }
    }

    private void applyPolicyOverrides(ObjectNode policy) {
        if (backoffLimit != null) {
            policy.put("backoffLimit", inRange("--backoff-limit", backoffLimit, 0, Integer.MAX_VALUE));
        } else if (!policy.hasNonNull("backoffLimit")) {
            policy.put("backoffLimit", 0);
        }
        if (!policy.hasNonNull("startupDeadlineSeconds")) {
            policy.put("startupDeadlineSeconds", STARTUP_DEADLINE_SECONDS);
        }
        if (!policy.hasNonNull("growIntervalSeconds")) {
            policy.put("growIntervalSeconds", 0); // here only the user makes a job grow
        }
        policy.remove("suspend"); // nothing would resume a local job
    }

    private static int inRange(String flag, int value, int min, int max) {
        if (value < min || value > max) {
            throw new UserError(
                    flag + " must be " + (value < min ? "at least " + min : "at most " + max) + ", not " + value);
        }
        return value;
    }

    private static String oneOf(String flag, String value, String... choices) {
        if (!List.of(choices).contains(value)) {
            throw new UserError(flag + " must be one of " + String.join(", ", choices) + ", not \"" + value + "\"");
        }
        return value;
    }

    private static String duration(String flag, String value) {
        if (Units.duration(value).isEmpty()) {
            throw new UserError(flag + " must be a time such as 30s or 10m, not \"" + value + "\"");
        }
        return value;
    }
}
