package io.commjob.controller;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.commjob.lifecycle.JobPlan;
import io.commjob.lifecycle.PodState;
import io.commjob.lifecycle.RolePlan;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** A valid job with the pods that it owns, by name and in the lifecycle's terms. */
record ObservedJob(StoredJob stored, JobPlan plan, Map<String, Pod> pods, List<PodState> states) {
    static ObservedJob of(StoredJob stored, JobPlan plan, List<Pod> pods) {
        Map<String, String> hashes =
                plan.roles().stream().collect(Collectors.toMap(RolePlan::name, PodFactory::templateHash));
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

    Pod pod(PodState state) {
        return requireNonNull(pods.get(state.name()));
    }

    String node(PodState state) {
        return requireNonNullElse(pod(state).getSpec().getNodeName(), "");
    }
}
