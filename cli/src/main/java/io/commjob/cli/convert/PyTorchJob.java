package io.commjob.cli.convert;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.cli.common.UserError;
import io.commjob.crds.Limits;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A PyTorchJob runs its command once in each pod, so its Master and Worker become roles with launch PerPod. */
final class PyTorchJob {
    private static final Pattern TORCHRUN = Pattern.compile("\\btorchrun\\b|\\btorch\\.distributed\\.(run|launch)\\b");
    private static final Pattern PROCESSES = Pattern.compile("--nproc[-_]per[-_]node[= ]+[\"']?([^\\s\"']+)");
    private static final Pattern C10D = Pattern.compile("--rdzv[-_]backend[= ]+c10d");
    private static final Pattern ENDPOINT = Pattern.compile("--rdzv[-_]endpoint");
    private static final String COUNT = "[1-9][0-9]{0,8}";

    private final Fields old;
    private final ObjectNode spec;
    private final Fields elastic;
    private final boolean isElastic;

    /** A number, or auto, cpu or gpu; empty if the job does not say. */
    private final String processes;

    private PyTorchJob(Fields old, ObjectNode spec) {
        this.old = old;
        this.spec = spec;
        isElastic = old.has("elasticPolicy");
        elastic = old.object("elasticPolicy");
        Optional<String> deprecated = elastic.count("nProcPerNode").map(String::valueOf);
        processes = old.take("nprocPerNode")
                .map(JsonNode::asText)
                .or(() -> deprecated)
                .orElse("");
        if (!processes.matches("|auto|cpu|gpu|" + COUNT)) {
            throw new UserError(old.path("nprocPerNode") + " must be auto, cpu, gpu or a number from 1");
        }
    }

    static void convert(Fields old, ObjectNode spec) {
        new PyTorchJob(old, spec).convert();
    }

    private void convert() {
        Fields replicas = old.object("pytorchReplicaSpecs");
        Map<String, String> policies = new LinkedHashMap<>();
        for (String role : List.of("master", "worker")) {
            Kubeflow.replica(replicas, role).ifPresent(replica -> {
                int pods = replica.count("replicas").orElse(1);
                String policy = Kubeflow.restartPolicy(replica).orElse("OnFailure");
                if (pods > 0) {
                    addRole(replica, role, pods);
                    policies.put(replica.path("restartPolicy"), policy);
                }
                replica.drop("template", "it has no replicas");
            });
        }
        if (policies.isEmpty()) {
            throw new UserError(old.path("pytorchReplicaSpecs") + " needs a Master or a Worker with replicas");
        }
        Kubeflow.runPolicy(old.object("runPolicy"), spec);
        restarts(policies);
        for (String name : List.of("minReplicas", "maxReplicas", "metrics")) {
            elastic.drop(
                    name,
                    "the job keeps the size that replicas gives, unless you set the role's minPods and remove --nnodes");
        }
        for (String name : List.of("rdzvBackend", "rdzvHost", "rdzvPort", "rdzvId", "rdzvConf", "standalone")) {
            elastic.drop(name, "torchrun meets at MASTER_ADDR");
        }
    }

    private void addRole(Fields replica, String name, int pods) {
        Template template = new Template(replica, "pytorch");
        int ranks = ranksPerPod(template);
        // A PyTorchJob's RANK is the pod's. Ours is the process's, and is set too late for $(RANK).
        template.rewriteApp(Pattern.compile("\\$\\(RANK\\)"), _ -> "$(NODE_RANK)");
        if (ranks > 1) {
            rename(template, "RANK", "NODE_RANK");
            if (!processes.matches(COUNT)) {
                rename(template, "WORLD_SIZE", "PET_NNODES"); // it counted the pods
            }
        }
        String line = template.commandLine();
        if (ranks > 1 && !TORCHRUN.matcher(line).find()) {
            old.notes()
                    .check(
                            template.appPath("command"),
                            "it has no RANK, as it starts several ranks; the pod's number is NODE_RANK");
        }
        if (isElastic && C10D.matcher(line).find() && !ENDPOINT.matcher(line).find()) {
            template.addVariable("PET_RDZV_ENDPOINT", "$(MASTER_ADDR):$(MASTER_PORT)", "for the c10d rendezvous");
        }
        template.addAsRole(spec, name, pods, ranks, "PerPod");
    }

    private static void rename(Template template, String variable, String ours) {
        template.rewriteApp(Pattern.compile("(\\$[({]?)" + variable + "\\b"), match -> match.group(1) + ours);
    }

    /** As torchrun decides it: by its option, then by its variable, where auto means one process for each GPU. */
    private int ranksPerPod(Template template) {
        String line = template.commandLine();
        Matcher option = PROCESSES.matcher(line);
        String wanted = option.find() ? option.group(1) : processes;
        String gpus = template.app().at("/resources/limits/nvidia.com~1gpu").asText();
        boolean torchrun = TORCHRUN.matcher(line).find();
        if (wanted.matches(COUNT)) {
            return Integer.parseInt(wanted);
        }
        if (torchrun && wanted.matches("|auto|gpu") && gpus.matches(COUNT)) {
            return Integer.parseInt(gpus);
        }
        // With one rank the variables are those of the PyTorchJob, so a script that calls torchrun works as before.
        if (torchrun || (gpus.matches(COUNT) && !gpus.equals("1")) || processes.equals("cpu")) {
            template.addVariable(
                    "PET_NPROC_PER_NODE", processes.isEmpty() ? "auto" : processes, "as the PyTorchJob sets it");
            old.notes()
                    .check(
                            old.path("nprocPerNode"),
                            "the number of processes in a pod is unknown, so ranksPerPod is 1: set it before you use the commjob backend");
        }
        return 1;
    }

    private void restarts(Map<String, String> policies) {
        ObjectNode runPolicy = spec.withObjectProperty("runPolicy");
        String first = policies.values().iterator().next();
        policies.forEach((path, policy) -> {
            if (!policy.equals(first)) {
                old.notes().dropped(path, "all ranks restart together, by the first role's policy");
            } else if (policy.equals("Always")) {
                old.notes().dropped(path, "only a failure restarts the job");
            }
        });
        if (first.equals("ExitCode")) {
            Kubeflow.makeSmallExitCodesFatal(spec);
        } else if (first.equals("Never")) {
            Kubeflow.dropBackoffLimit(spec, old.notes());
        }
        if (runPolicy.has("backoffLimit")) {
            elastic.drop("maxRestarts", "runPolicy.backoffLimit limits all restarts");
        } else if (elastic.has("maxRestarts") || first.equals("Never")) {
            runPolicy.put("backoffLimit", elastic.count("maxRestarts").orElse(0));
        } else {
            old.notes()
                    .check(
                            "spec.runPolicy.backoffLimit",
                            "without it a PyTorchJob restarts for ever, and a CommJob " + Limits.DEFAULT_BACKOFF_LIMIT
                                    + " times");
        }
    }
}
