package io.commjob.controller.build;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.control.settings.PodDirectory;
import io.commjob.control.settings.PodIdentity;
import io.commjob.control.settings.Ports;
import io.commjob.control.settings.SidecarSettings;
import io.commjob.control.status.HttpApi;
import io.commjob.controller.model.Json;
import io.commjob.controller.model.Names;
import io.commjob.controller.model.StoredJob;
import io.commjob.crds.CommJobStatus;
import io.commjob.lifecycle.plan.JobPlan;
import io.commjob.lifecycle.plan.PodPlan;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Builds the native sidecar of one pod. It passes the restricted Pod Security level, unless the job sets lockMemory or
 * sameNodeMemory.
 */
record SidecarContainer(
        CommJobStatus.SidecarOptions options, StoredJob job, JobPlan plan, PodPlan podPlan, String secretName) {
    static final String SECRET_KEY = "secret";

    private static final Path ORDER_DIRECTORY = Path.of("/etc/commjob");
    private static final int IMAGE_USER = 65_532;
    private static final int LIVENESS_PERIOD_SECONDS = 3;

    ObjectNode build(String image, Ports ports) {
        ObjectNode sidecar = Json.newObject()
                .put("name", Names.SIDECAR)
                .put("image", image)
                .put("imagePullPolicy", options.pullPolicy())
                .put("restartPolicy", "Always")
                .put("terminationMessagePolicy", "FallbackToLogsOnError");
        environment(sidecar.putArray("env"), ports);
        sidecar.putArray("ports").addObject().put("name", Names.HTTP_PORT).put("containerPort", ports.http());
        ArrayNode mounts = sidecar.putArray("volumeMounts");
        mounts.addObject()
                .put("name", PodFactory.SHARED_VOLUME)
                .put("mountPath", PodDirectory.DEFAULT.root().toString());
        mounts.addObject()
                .put("name", PodFactory.ORDER_VOLUME)
                .put("mountPath", ORDER_DIRECTORY.toString())
                .put("readOnly", true);
        // A sidecar without ranks moves no data, and its pod need not have the claims.
        List<String> claims =
                podPlan.role().ranksPerPod() == 0 ? List.of() : plan.transport().claims();
        claims.forEach(claim -> Json.list(Json.object(sidecar, "resources"), "claims")
                .addObject()
                .put("name", claim));

        // The kubelet holds the app back until this passes, which without a launcher must wait for all other pods.
        sidecar.set(
                "startupProbe",
                podPlan.role().usesEntrypoint()
                        ? probe(HttpApi.RUNNING, ports, 1, Integer.MAX_VALUE)
                        : probe(HttpApi.READY, ports, 1, 600));
        // The kubelet restarts a frozen sidecar, but only after its peers' timeout has expired.
        long failures = Math.max(4, plan.peerTimeout().toSeconds() / LIVENESS_PERIOD_SECONDS + 1);
        sidecar.set(
                "livenessProbe",
                probe(HttpApi.LIVE, ports, LIVENESS_PERIOD_SECONDS, failures).put("terminationGracePeriodSeconds", 1));
        setSecurityContext(sidecar.putObject("securityContext"));
        return sidecar;
    }

    /** The container that keeps the pod, and so the sidecar, alive after an app without a launcher has exited. */
    ObjectNode holder(String image) {
        ObjectNode holder = Json.newObject()
                .put("name", Names.HOLDER)
                .put("image", image)
                .put("imagePullPolicy", options.pullPolicy());
        String directory = PodDirectory.DEFAULT.root().toString();
        holder.putArray("command")
                .add(PodDirectory.DEFAULT.launcher().toString())
                .add("--hold")
                .add(directory);
        holder.putArray("volumeMounts")
                .addObject()
                .put("name", PodFactory.SHARED_VOLUME)
                .put("mountPath", directory);
        for (String kind : List.of("requests", "limits")) {
            Json.object(holder, "resources").putObject(kind).put("cpu", "50m").put("memory", "16Mi");
        }
        setSecurityContext(holder.putObject("securityContext"));
        return holder;
    }

    private void environment(ArrayNode env, Ports ports) {
        Map<String, String> variables =
                new LinkedHashMap<>(sidecarSettings(ports).toEnvironment());
        JobPlan.TransportPlan transport = plan.transport();
        if (!transport.devices().isEmpty()) {
            variables.put("COMMJOB_DEVICES", String.join(",", transport.devices()));
        }
        if (podPlan.role().usesEntrypoint()) {
            variables.put(SidecarSettings.ENTRYPOINT, "true");
        }
        variables.putAll(transport.env());
        variables.forEach((name, value) -> env.addObject().put("name", name).put("value", value.replace("$", "$$")));
        for (String name : List.of(SidecarSettings.ALGORITHMS, SidecarSettings.WARM_UP)) {
            Json.named(podPlan.role().app().path("env"), name).ifPresent(env::add);
        }

        reference(env, PodIdentity.NAME, "fieldRef").put("fieldPath", "metadata.name");
        reference(env, PodIdentity.NODE, "fieldRef").put("fieldPath", "spec.nodeName");
        reference(env, PodIdentity.ADDRESS, "fieldRef").put("fieldPath", "status.podIP");
        reference(env, HttpApi.TOKEN_VARIABLE, "fieldRef")
                .put("fieldPath", "metadata.annotations['" + HttpApi.TOKEN_ANNOTATION + "']");
        reference(env, PodIdentity.SECRET, "secretKeyRef")
                .put("name", secretName)
                .put("key", SECRET_KEY);
    }

    private SidecarSettings sidecarSettings(Ports ports) {
        return new SidecarSettings(
                job.uid(),
                job.name(),
                plan.shape(podPlan),
                PodDirectory.DEFAULT,
                ORDER_DIRECTORY.resolve(PodFactory.ORDER_FILE),
                ports,
                plan.transport().settings(),
                podPlan.role().arenaBytes(),
                plan.timeouts(podPlan.role()),
                "",
                true,
                plan.mpi(),
                plan.attempts());
    }

    private void setSecurityContext(ObjectNode security) {
        security.put("allowPrivilegeEscalation", false).put("readOnlyRootFilesystem", true);
        // The default profile of containerd 1.6 forbids the system calls that copy from another sidecar's memory.
        security.putObject("seccompProfile")
                .put("type", plan.transport().settings().sharedMemory() ? "Unconfined" : "RuntimeDefault");
        ObjectNode capabilities = security.putObject("capabilities");
        capabilities.putArray("drop").add("ALL");
        if (plan.transport().lockMemory()) {
            // A capability is effective only for root.
            security.put("runAsNonRoot", false).put("runAsUser", 0);
            capabilities.putArray("add").add("IPC_LOCK");
            return;
        }
        security.put("runAsNonRoot", true);
        // Otherwise runAsUser stays unset, for platforms that assign a user.
        if (podPlan.role().template().at("/spec/securityContext/runAsUser").asLong(-1) == 0) {
            security.put("runAsUser", IMAGE_USER);
        }
    }

    private static ObjectNode reference(ArrayNode env, String name, String kind) {
        return env.addObject().put("name", name).putObject("valueFrom").putObject(kind);
    }

    private static ObjectNode probe(String path, Ports ports, int periodSeconds, long failures) {
        ObjectNode probe = Json.newObject()
                .put("periodSeconds", periodSeconds)
                .put("timeoutSeconds", 3)
                .put("failureThreshold", failures);
        probe.putObject("httpGet").put("path", path).put("port", ports.http());
        return probe;
    }
}
