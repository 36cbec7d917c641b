package io.commjob.controller.build;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.controller.model.Json;
import io.commjob.controller.model.Names;
import io.commjob.controller.model.StoredJob;
import io.commjob.controller.observe.PodObserver;
import io.commjob.crds.CommJobStatus;
import io.commjob.crds.Scheduling;
import io.commjob.lifecycle.plan.JobPlan;
import io.commjob.lifecycle.plan.PodPlan;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What Kueue and Volcano need in order to admit all of a job's pods or none. */
public final class GangScheduling {
    /** Kueue keeps the quota of a group whose pods have failed until one of them has this annotation set to false. */
    public static final String KUEUE_RETRIABLE = "kueue.x-k8s.io/retriable-in-group";

    public static final String KUEUE_GROUP = "kueue.x-k8s.io/pod-group-name";
    private static final String KUEUE_QUEUE = "kueue.x-k8s.io/queue-name";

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
        // A resumed job gets a new group and queues again; a replacement pod joins the group already admitted.
        this.kueueGroup = Names.unique(job, String.valueOf(status.startTime()));
    }

    void addToGroup(ObjectNode pod) {
        if (scheduling == null) {
            return;
        }
        ObjectNode metadata = Json.object(pod, "metadata");
        if (scheduling.gang() == Scheduling.Gang.KUEUE) {
            Json.object(metadata, "labels").put(KUEUE_QUEUE, scheduling.queue()).put(KUEUE_GROUP, kueueGroup);
            Json.object(metadata, "annotations")
                    .put("kueue.x-k8s.io/pod-group-total-count", Integer.toString(plan.podCount()));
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

    public Optional<ObjectNode> volcanoPodGroup() {
        if (scheduling == null || scheduling.gang() != Scheduling.Gang.VOLCANO) {
            return Optional.empty();
        }
        ObjectNode group = Json.resource("scheduling.volcano.sh/v1beta1", "PodGroup");
        Names.setOwner(group, job, Names.unique(job, ""));
        ObjectNode spec = group.putObject("spec").put("minMember", plan.podCount());
        if (scheduling.queue() != null) {
            spec.put("queue", scheduling.queue());
        }
        JsonNode priority = plan.roles().getFirst().template().at("/spec/priorityClassName");
        if (priority.isTextual()) {
            spec.set("priorityClassName", priority);
        }
        return Optional.of(group);
    }
}
