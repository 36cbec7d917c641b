package io.commjob.controller.build;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.control.settings.Order;
import io.commjob.control.settings.Relay;
import io.commjob.controller.model.Assignments;
import io.commjob.controller.model.HostPorts;
import io.commjob.controller.model.Json;
import io.commjob.controller.model.Names;
import io.commjob.controller.model.Settings;
import io.commjob.controller.model.SpecDigest;
import io.commjob.controller.model.StoredJob;
import io.commjob.crds.CommJobStatus;
import io.commjob.lifecycle.plan.InvalidJobException;
import io.commjob.lifecycle.plan.JobPlan;
import io.commjob.lifecycle.plan.PodPlan;
import io.commjob.lifecycle.plan.Units;
import java.util.List;
import java.util.stream.Stream;

/** Builds a job's pods from its templates. It edits raw JSON, so fields that it does not know pass unchanged. */
public final class PodFactory {
    static final String SHARED_VOLUME = "commjob";
    static final String ORDER_VOLUME = "commjob-order";
    static final String ORDER_FILE = "order";

    private static final String MULTUS_NETWORKS = "k8s.v1.cni.cncf.io/networks";

    private final StoredJob job;
    private final JobPlan plan;
    private final CommJobStatus status;
    private final int attempt;
    private final CommJobStatus.Assignment assigned;
    private final CommJobStatus.SidecarOptions options;
    private final SpecDigest digest;
    private final Surroundings surroundings;
    private final GangScheduling gang;

    /** The job must have its whole spec. */
    public PodFactory(Settings settings, StoredJob job, CommJobStatus status, Surroundings surroundings) {
        this.job = job;
        this.status = status;
        this.surroundings = surroundings;
        plan = job.plan();
        attempt = status.attempt();
        assigned = requireNonNull(status.assigned());
        options = Assignments.optionsOf(assigned, settings);
        digest = job.digest();
        gang = new GangScheduling(job, plan, status);
    }

    public StoredJob job() {
        return job;
    }

    public String name(PodPlan podPlan) {
        return podPlan.name(status);
    }

    public JobPlan plan() {
        return plan;
    }

    /**
     * Throws {@link InvalidJobException} if a field that must be extended has the wrong type, and {@link ObstacleException}
     * if the sidecar cannot fit the namespace's limits.
     */
    public ObjectNode build(PodPlan podPlan) {
        ObjectNode pod = ((ObjectNode) podPlan.role().template())
                .deepCopy()
                .put("apiVersion", "v1")
                .put("kind", "Pod");
        ObjectNode spec = Json.object(pod, "spec");
        setMetadata(pod, podPlan);
        configureSpec(spec, podPlan);
        new AppContainer(job, plan, podPlan, surroundings)
                .configure((ObjectNode) spec.get("containers").get(0), attempt, assigned);
        for (JsonNode init : Json.list(spec, "initContainers")) {
            // Its last lines then reach the job's status, and outlive the pod.
            if (init instanceof ObjectNode container) {
                Json.putDefault(container, "terminationMessagePolicy", "FallbackToLogsOnError");
            }
        }
        SidecarContainer containers = new SidecarContainer(options, job, plan, podPlan, Names.secret(job, status));
        ObjectNode sidecar = containers.build(assigned.sidecarImage(), HostPorts.of(podPlan, assigned));
        SidecarResources.add(options, plan.transport(), podPlan.role(), spec, sidecar);
        // Last, so that the user's init containers finish, and a mesh's proxy starts, before the arenas are allocated.
        addContainer(spec, "initContainers", sidecar);
        if (podPlan.role().usesEntrypoint()) {
            addContainer(spec, "containers", containers.holder(assigned.sidecarImage()));
        }
        gang.addToGroup(pod, podPlan);
        return pod;
    }

    private void addContainer(ObjectNode spec, String list, ObjectNode container) {
        new LimitRanges(surroundings.limitRanges())
                .fit(container, Units.quantity(options.cpuLimit()).orElseThrow());
        SidecarResources.addToPodLevel(spec, container);
        Json.list(spec, list).add(container);
    }

    private void setMetadata(ObjectNode pod, PodPlan podPlan) {
        Names.setOwner(pod, job, podPlan.name(status));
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
                .put(Names.CREATED_FOR_ATTEMPT, Integer.toString(attempt))
                .put(Names.APP_CONTAINER, app)
                .put(Names.TEMPLATE_HASH, digest.roles().get(podPlan.role().name()))
                .put(Names.SETTINGS_HASH, digest.settingsHash(assigned));
        annotations.remove(List.of(Order.ANNOTATION, Relay.ANNOTATION));
        // Moving one pod restarts the whole job.
        Json.putDefault(annotations, "cluster-autoscaler.kubernetes.io/safe-to-evict", "false");
        Json.putDefault(annotations, "karpenter.sh/do-not-disrupt", "true");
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
        avoidBadNodes(spec);
        if (plan.transport().settings().sharedMemory()) {
            spec.put("hostIPC", true).put("hostPID", true);
        }
        for (String secret : options.pullSecrets()) {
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
        ArrayNode files = volumes.addObject()
                .put("name", ORDER_VOLUME)
                .putObject("downwardAPI")
                .putArray("items");
        addAnnotationFile(files, ORDER_FILE, Order.ANNOTATION);
        if (podPlan.index() == 0) {
            addAnnotationFile(files, Relay.FILE, Relay.ANNOTATION);
        }
    }

    /** A node may match any one term, so every term must exclude it. */
    private void avoidBadNodes(ObjectNode spec) {
        for (CommJobStatus.NodeStatus node : requireNonNullElse(status.nodes(), List.<CommJobStatus.NodeStatus>of())) {
            if (node.avoided()) {
                ObjectNode affinity = Json.object(Json.object(spec, "affinity"), "nodeAffinity");
                ArrayNode terms = Json.list(
                        Json.object(affinity, "requiredDuringSchedulingIgnoredDuringExecution"), "nodeSelectorTerms");
                if (terms.isEmpty()) {
                    terms.addObject();
                }
                terms.valueStream()
                        .filter(JsonNode::isObject)
                        .forEach(term -> Json.list((ObjectNode) term, "matchFields")
                                .addObject()
                                .put("key", "metadata.name")
                                .put("operator", "NotIn")
                                .putArray("values")
                                .add(node.name()));
            }
        }
    }

    private static void addAnnotationFile(ArrayNode files, String name, String annotation) {
        files.addObject()
                .put("path", name)
                .putObject("fieldRef")
                .put("fieldPath", "metadata.annotations['" + annotation + "']");
    }
}
