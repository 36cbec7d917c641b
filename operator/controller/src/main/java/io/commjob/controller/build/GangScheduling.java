package io.commjob.controller.build;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.controller.model.Json;
import io.commjob.controller.model.Names;
import io.commjob.controller.model.StoredJob;
import io.commjob.controller.observe.PodObserver;
import io.commjob.crds.CommJobStatus;
import io.commjob.crds.Limits;
import io.commjob.crds.Scheduling;
import io.commjob.lifecycle.Reason;
import io.commjob.lifecycle.plan.JobPlan;
import io.commjob.lifecycle.plan.PodPlan;
import io.commjob.lifecycle.plan.RolePlan;
import io.fabric8.kubernetes.api.model.Pod;
import java.math.BigDecimal;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What Kueue and Volcano need in order to admit all of a job's pods or none. */
public final class GangScheduling {
    /** Kueue keeps the quota of a group whose pods have failed until one of them has this annotation set to false. */
    public static final String KUEUE_RETRIABLE = "kueue.x-k8s.io/retriable-in-group";

    public static final String KUEUE_GROUP = "kueue.x-k8s.io/pod-group-name";
    private static final String KUEUE_QUEUE = "kueue.x-k8s.io/queue-name";
    private static final String KUEUE_PRIORITY = "kueue.x-k8s.io/priority-class";

    private final StoredJob job;
    private final JobPlan plan;
    private final @Nullable Scheduling scheduling;
    private final String kueueGroup;

    public GangScheduling(StoredJob job, JobPlan plan, CommJobStatus status) {
        this.job = job;
        this.plan = plan;
        String labelledQueue = job.getMetadata().getLabels().get(KUEUE_QUEUE);
        this.scheduling = plan.scheduling() == null && labelledQueue != null
                ? new Scheduling(Scheduling.Gang.KUEUE, labelledQueue)
                : plan.scheduling();
        // A resumed or edited job gets a new group and queues again; a replacement pod joins the group already
        // admitted.
        this.kueueGroup = Names.unique(job, status.startTime() + job.digest().settingsHash(status.assigned()));
    }

    /** Whether the pod is in a group of Kueue's that the job has left. */
    public boolean isSuperseded(Pod pod) {
        return !kueueGroup.equals(pod.getMetadata().getLabels().getOrDefault(KUEUE_GROUP, kueueGroup));
    }

    void addToGroup(ObjectNode pod, PodPlan podPlan) {
        if (scheduling == null) {
            return;
        }
        ObjectNode metadata = Json.object(pod, "metadata");
        if (scheduling.gang() == Scheduling.Gang.KUEUE) {
            ObjectNode labels = Json.object(metadata, "labels")
                    .put(KUEUE_QUEUE, scheduling.queue())
                    .put(KUEUE_GROUP, kueueGroup)
                    .put(Names.KUEUE_PREFIX + "pod-group-pod-index", Integer.toString(podPlan.index()));
            Optional.ofNullable(job.getMetadata().getLabels().get(KUEUE_PRIORITY))
                    .ifPresent(priority -> Json.putDefault(labels, KUEUE_PRIORITY, priority));
            Json.object(metadata, "annotations")
                    .put(Names.KUEUE_PREFIX + "pod-group-total-count", Integer.toString(plan.podCount()))
                    .put(
                            Names.KUEUE_PREFIX + "pod-index-offset",
                            Integer.toString(podPlan.role().firstPod()))
                    // One pod set for each role. Kueue's own hash would part pods whose host ports differ.
                    .put(Names.KUEUE_PREFIX + "role-hash", podPlan.role().name());
        } else {
            Json.object(metadata, "annotations").put("scheduling.k8s.io/group-name", Names.unique(job, ""));
            Json.putDefault(Json.object(pod, "spec"), "schedulerName", "volcano");
        }
    }

    /**
     * The missing pods that may be created now. Kueue counts a scheduled pod until it has ended, and would delete an
     * earlier replacement as surplus.
     */
    public List<PodPlan> creatableNow(List<PodPlan> missing, Collection<Pod> pods) {
        Set<String> held = pods.stream()
                .filter(pod -> kueueGroup.equals(pod.getMetadata().getLabels().get(KUEUE_GROUP)))
                .filter(pod -> pod.getSpec().getNodeName() != null && !new PodObserver(pod).finished())
                .map(pod -> pod.getMetadata().getLabels().get(Names.POD_INDEX))
                .collect(Collectors.toSet());
        return missing.stream()
                .filter(podPlan -> !held.contains(Integer.toString(podPlan.index())))
                .toList();
    }

    /** The PodGroup without its spec, if the job uses Volcano. */
    public Optional<ObjectNode> volcanoPodGroup() {
        if (scheduling == null || scheduling.gang() != Scheduling.Gang.VOLCANO) {
            return Optional.empty();
        }
        ObjectNode group = Json.resource("scheduling.volcano.sh/v1beta1", "PodGroup");
        Names.setOwner(group, job, Names.unique(job, ""));
        return Optional.of(group);
    }

    /** The CRD's rules cannot see the label that names a queue. */
    public void requireSupported() {
        if (scheduling != null && scheduling.gang() == Scheduling.Gang.KUEUE && !plan.hasFixedPods()) {
            throw new ObstacleException(Reason.INVALID_SPEC, Limits.KUEUE_MESSAGE);
        }
    }

    /** The gang is the least that these roles can run with. Volcano places further pods as it finds room. */
    public ObjectNode withSpec(ObjectNode group, PodFactory pods, List<RolePlan> roles) {
        ObjectNode spec = group.putObject("spec")
                .put(
                        "minMember",
                        roles.stream().mapToInt(role -> role.size().min()).sum());
        if (scheduling != null && scheduling.queue() != null) {
            spec.put("queue", scheduling.queue());
        }
        JsonNode priority = pods.plan().roles().getFirst().template().at("/spec/priorityClassName");
        if (priority.isTextual()) {
            spec.set("priorityClassName", priority);
        }
        // Volcano checks a queue's capacity against this alone.
        Map<String, BigDecimal> total = new TreeMap<>();
        for (RolePlan role : roles) {
            Amounts.requestedBy(pods.build(pods.plan().pod(role.firstPod())).path("spec"))
                    .forEach((name, amount) -> total.merge(
                            name, amount.multiply(BigDecimal.valueOf(role.size().min())), BigDecimal::add));
        }
        ObjectNode minResources = spec.putObject("minResources");
        total.forEach((name, amount) ->
                minResources.put(name, amount.stripTrailingZeros().toPlainString()));
        return group;
    }
}
