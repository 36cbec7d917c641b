package io.commjob.cli.convert;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.cli.common.UserError;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** An MPIJob becomes a job with launch Once, so that its mpirun line stays. */
final class MpiJob {
    /** The launcher of kubeflow.org/v2beta1 is a Job, which has this default. */
    private static final int JOB_BACKOFF_LIMIT = 6;

    private static final Pattern HOSTFILE = Pattern.compile("/etc/mpi/hostfile(?![-\\w.])");
    private static final Pattern OPERATORS_OWN = Pattern.compile("/etc/mpi/[-\\w.]*|K_MPI_JOB_ROLE");

    private MpiJob() {}

    static void convert(Fields old, boolean isV1, ObjectNode spec) {
        Fields replicas = old.object("mpiReplicaSpecs");
        Fields launcher = Kubeflow.replica(replicas, "Launcher")
                .orElseThrow(() -> new UserError(replicas.path("Launcher") + " is missing"));
        if (launcher.count("replicas").orElse(1) != 1) {
            throw new UserError(launcher.path("replicas") + " must be 1");
        }
        Optional<Fields> worker = Kubeflow.replica(replicas, "Worker");
        int workers = worker.map(fields -> fields.count("replicas").orElse(0)).orElse(0);
        int slots = old.count("slotsPerWorker").orElse(1);
        if (slots == 0) {
            throw new UserError(old.path("slotsPerWorker") + " must be at least 1");
        }
        boolean launcherHasSlots = old.flag("runLauncherAsWorker").orElse(false) || workers == 0;
        boolean hydra = !old.choice("mpiImplementation", "OpenMPI", "Intel", "MPICH")
                .orElse("OpenMPI")
                .equals("OpenMPI");
        String appName = old.text("mainContainer").orElse("");

        launcherTemplate(launcher, hydra).addAsRole(spec, "launcher", 1, launcherHasSlots ? slots : 0, "Once");
        if (workers > 0) {
            workerTemplate(worker.orElseThrow(), appName).addAsRole(spec, "worker", workers, slots, "Once");
        }
        worker.ifPresent(fields -> {
            fields.dropUnless("restartPolicy", "Never", "a worker's failure restarts the whole job");
            fields.drop("template", "there are no workers");
        });

        Kubeflow.cleanPodPolicy(old, spec);
        Kubeflow.runPolicy(old.object("runPolicy"), spec);
        restarts(launcher, isV1, spec);
        old.drop("sshAuthMountPath", "remote start needs no key");
        old.ignore("launcherCreationPolicy"); // the command always waits for all pods
    }

    private static void restarts(Fields launcher, boolean isV1, ObjectNode spec) {
        String policy = Kubeflow.restartPolicy(launcher).orElse("Never");
        ObjectNode runPolicy = spec.withObjectProperty("runPolicy");
        if (policy.equals("ExitCode")) {
            Kubeflow.makeSmallExitCodesFatal(spec);
        }
        if (isV1 && policy.equals("Never")) {
            Kubeflow.dropBackoffLimit(spec, launcher.notes());
            runPolicy.put("backoffLimit", 0);
        } else if (!runPolicy.has("backoffLimit")) {
            runPolicy.put("backoffLimit", JOB_BACKOFF_LIMIT);
        }
    }

    private static Template launcherTemplate(Fields launcher, boolean hydra) {
        Template template = new Template(launcher, "");
        String hostfile = hydra ? "$(COMMJOB_DIR)/remote/hostfile.hydra" : "$(COMMJOB_HOSTFILE)";
        template.rewriteApp(HOSTFILE, _ -> hostfile);
        template.warnOf(OPERATORS_OWN, "does not exist in a CommJob's pods");
        ObjectNode app = template.app();
        if (app.path("command").isEmpty()) {
            if (app.at("/args/0").asText("-").startsWith("-")) {
                throw new UserError(template.appPath("command")
                        + " is needed, because a CommJob cannot see the image's ENTRYPOINT: repeat it there");
            }
            app.set("command", app.remove("args"));
            launcher.notes()
                    .changed(
                            template.appPath("args"),
                            "became the command, so the image's ENTRYPOINT does not run: put it in front if it sets up the environment");
        }
        return template;
    }

    private static Template workerTemplate(Fields worker, String appName) {
        Template template = new Template(worker, appName);
        template.warnOf(OPERATORS_OWN, "does not exist in a CommJob's pods");
        for (String field : List.of("command", "args")) {
            template.dropFromApp(
                    field,
                    "a worker runs only what the launcher starts in it; move any other set-up to an init container");
        }
        for (String field : List.of("startupProbe", "readinessProbe", "livenessProbe")) {
            JsonNode probe = template.app().path(field);
            if (probe.has("tcpSocket") || probe.path("exec").toString().contains("ssh")) {
                template.dropFromApp(field, "no sshd runs");
            }
        }
        return template;
    }
}
