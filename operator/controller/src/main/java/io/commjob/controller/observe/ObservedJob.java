package io.commjob.controller.observe;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.commjob.controller.model.Names;
import io.commjob.controller.model.StoredJob;
import io.commjob.lifecycle.PodState;
import io.commjob.lifecycle.plan.JobPlan;
import io.commjob.lifecycle.plan.RolePlan;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** A valid job with the pods that it owns: the Kubernetes objects by name, and their lifecycle states. */
public record ObservedJob(StoredJob stored, JobPlan plan, Map<String, Pod> pods, List<PodState> states) {
    public static ObservedJob of(StoredJob stored, JobPlan plan, List<Pod> pods) {
        Map<String, String> hashes =
                plan.roles().stream().collect(Collectors.toMap(RolePlan::name, Names::templateHash));
        Map<String, Pod> byName = new TreeMap<>();
        pods.forEach(pod -> byName.put(pod.getMetadata().getName(), pod));
        return new ObservedJob(
                stored,
                plan,
                byName,
                byName.values().stream()
                        .map(pod -> new PodObserver(pod).state(hashes))
                        .toList());
    }

    public Pod pod(PodState state) {
        return requireNonNull(pods.get(state.name()));
    }

    public String node(PodState state) {
        return requireNonNullElse(pod(state).getSpec().getNodeName(), "");
    }
}
