package io.commjob.controller.build;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.control.settings.LauncherConfig;
import io.commjob.control.settings.Order;
import io.commjob.control.settings.PodDirectory;
import io.commjob.control.settings.Ports;
import io.commjob.controller.model.HostPorts;
import io.commjob.controller.model.Json;
import io.commjob.controller.model.Names;
import io.commjob.controller.model.Settings;
import io.commjob.controller.model.StoredJob;
import io.commjob.crds.CommJobStatus;
import io.commjob.crds.Role;
import io.commjob.lifecycle.plan.InvalidJobException;
import io.commjob.lifecycle.plan.JobPlan;
import io.commjob.lifecycle.plan.PodPlan;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Builds a job's pods from its templates. It edits raw JSON, so fields that it does not know pass unchanged. */
public record PodFactory(Settings settings, StoredJob job, JobPlan plan, CommJobStatus status) {
    static final String SHARED_VOLUME = "commjob";
    static final String ORDER_VOLUME = "commjob-order";
    static final String ORDER_FILE = "order";

    private static final String MULTUS_NETWORKS = "k8s.v1.cni.cncf.io/networks";

    /** Throws {@link InvalidJobException} if a field that must be extended has the wrong type. */
    public ObjectNode build(PodPlan podPlan) {
        ObjectNode pod = ((ObjectNode) podPlan.role().template())
                .deepCopy()
                .put("apiVersion", "v1")
                .put("kind", "Pod");
        ObjectNode spec = Json.object(pod, "spec");
        CommJobStatus.Assignment assigned = requireNonNull(status.assigned());
        Ports ports = HostPorts.of(podPlan, assigned);

        setMetadata(pod, podPlan);
        configureSpec(spec, podPlan);
        wrapApp((ObjectNode) spec.get("containers").get(0), podPlan, ports, HostPorts.masterPort(plan, assigned));
        ObjectNode sidecar = new SidecarContainer(settings, job, plan, podPlan).build(assigned.sidecarImage(), ports);
        SidecarResources.add(settings, podPlan.role(), spec, sidecar);
        // Last, so that the user's init containers finish, and a mesh's proxy starts, before the arenas are allocated.
        Json.list(spec, "initContainers").add(sidecar);
        new GangScheduling(job, plan, status).addToGroup(pod);
        return pod;
    }

    private void setMetadata(ObjectNode pod, PodPlan podPlan) {
        Names.setOwner(pod, job, podPlan.name(status.attempt()));
        ObjectNode metadata = Json.object(pod, "metadata").remove(List.of("generateName", "resourceVersion", "uid"));
        String indexInRole = Integer.toString(podPlan.indexInRole());
        Json.object(metadata, "labels")
                .put(Names.ROLE, podPlan.role().name())
                .put(Names.ROLE_INDEX, indexInRole)
                .put(Names.POD_INDEX, Integer.toString(podPlan.index()))
                .put(Names.COMPLETION_INDEX, indexInRole);
        String app = podPlan.role().app().path("name").asText();
        ObjectNode annotations = Json.object(metadata, "annotations")
                .put(Names.COMPLETION_INDEX, indexInRole)
                .put(Names.CREATED_FOR_ATTEMPT, Integer.toString(status.attempt()))
                .put(Names.APP_CONTAINER, app)
                .put(Names.TEMPLATE_HASH, Names.templateHash(podPlan.role()));
        annotations.remove(Order.ANNOTATION);
        Json.putDefault(annotations, "kubectl.kubernetes.io/default-container", app);
        if (!plan.transport().networks().isEmpty()) {
            if (annotations.has(MULTUS_NETWORKS)) {
                throw new InvalidJobException("name the Multus networks in transport.networks or in the annotation "
                        + MULTUS_NETWORKS + ", not in both");
            }
            annotations.put(MULTUS_NETWORKS, String.join(",", plan.transport().networks()));
        }
    }

    private void configureSpec(ObjectNode spec, PodPlan podPlan) {
        spec.put("restartPolicy", "Never").put("hostname", podPlan.hostName()).put("subdomain", job.name());
        Json.putDefault(Json.object(spec, "nodeSelector"), "kubernetes.io/arch", "amd64");
        if (Stream.of("automountServiceAccountToken", "serviceAccountName", "serviceAccount")
                .noneMatch(spec::hasNonNull)) {
            spec.put("automountServiceAccountToken", false);
        }
        if (HostPorts.needed(podPlan.role())) {
            Json.putDefault(spec, "dnsPolicy", "ClusterFirstWithHostNet");
        }
        if (plan.transport().settings().sharedMemory()) {
            spec.put("hostIPC", true).put("hostPID", true);
        }
        for (String secret : settings.sidecarPullSecrets().orElse(List.of())) {
            if (Json.named(spec.path("imagePullSecrets"), secret).isEmpty()) {
                Json.list(spec, "imagePullSecrets").addObject().put("name", secret);
            }
        }
        ArrayNode volumes = Json.list(spec, "volumes");
        volumes.addObject()
                .put("name", SHARED_VOLUME)
                .putObject("emptyDir")
                .put("medium", "Memory")
                .put("sizeLimit", SidecarResources.bytes(podPlan.role().volumeBytes()));
        volumes.addObject()
                .put("name", ORDER_VOLUME)
                .putObject("downwardAPI")
                .putArray("items")
                .addObject()
                .put("path", ORDER_FILE)
                .putObject("fieldRef")
                .put("fieldPath", "metadata.annotations['" + Order.ANNOTATION + "']");
    }

    private void wrapApp(ObjectNode app, PodPlan podPlan, Ports ports, int masterPort) {
        String master = plan.pod(0).hostName() + "." + job.name() + "." + job.namespace() + ".svc";
        boolean perPod = podPlan.role().launch() == Role.Launch.PER_POD;
        LauncherConfig launch =
                new LauncherConfig(plan.shape(podPlan), PodDirectory.DEFAULT, perPod, master, masterPort);

        ArrayNode command = Json.list(app, "command");
        ArrayNode wrapped = app.putArray("command");
        launch.commandPrefix(app.path("terminationMessagePath").asText("/dev/termination-log"))
                .forEach(wrapped::add);
        wrapped.addAll(command);

        Map<String, String> variables = new LinkedHashMap<>(launch.environment());
        variables.put("JOB_COMPLETION_INDEX", Integer.toString(podPlan.indexInRole()));
        prependEnvironment(app, variables);
        Json.list(app, "volumeMounts")
                .addObject()
                .put("name", SHARED_VOLUME)
                .put("mountPath", PodDirectory.DEFAULT.root().toString());

        if (HostPorts.needed(podPlan.role())) {
            // Declared here, because older schedulers overlook the ports of native sidecars.
            declareHostPort(app, ports.control());
            declareHostPort(app, ports.data());
            if (podPlan.index() == 0) {
                declareHostPort(app, masterPort);
            }
        }
    }

    private static void prependEnvironment(ObjectNode app, Map<String, String> variables) {
        ArrayNode userEnv = Json.list(app, "env");
        ArrayNode env = app.putArray("env");
        ArrayNode derived = app.arrayNode();
        variables.forEach((name, value) -> {
            if (Json.named(userEnv, name).isPresent()) {
                return;
            }
            // torchrun's rendezvous must use the user's own MASTER_ADDR and MASTER_PORT.
            String source = name.replace("PET_MASTER_", "MASTER_");
            if (Json.named(userEnv, source).isPresent()) {
                derived.addObject().put("name", name).put("value", "$(" + source + ")");
            } else {
                env.addObject().put("name", name).put("value", value);
            }
        });
        env.addAll(userEnv).addAll(derived);
    }

    private static void declareHostPort(ObjectNode app, int port) {
        Json.list(app, "ports").addObject().put("containerPort", port).put("hostPort", port);
    }
}
