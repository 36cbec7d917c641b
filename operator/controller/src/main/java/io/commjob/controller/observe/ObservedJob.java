package io.commjob.controller.observe;

import static java.util.Objects.requireNonNull;

import io.commjob.controller.model.Names;
import io.commjob.controller.model.SpecDigest;
import io.commjob.controller.model.StoredJob;
import io.commjob.crds.CommJobStatus;
import io.commjob.lifecycle.PodState;
import io.commjob.lifecycle.plan.JobPlan;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A valid job with the pods that it owns: the Kubernetes objects by name, and their lifecycle states. */
public record ObservedJob(StoredJob stored, JobPlan plan, Map<String, Pod> pods, List<PodState> states) {
    public static ObservedJob of(
            StoredJob stored, JobPlan plan, CommJobStatus.@Nullable Assignment assigned, List<Pod> pods) {
        SpecDigest digest = stored.digest();
        String settingsHash = digest.settingsHash(assigned);
        // A suspension deletes the pods anyway, and an edit that comes with it is no disruption.
        Predicate<ObjectMeta> outdated = pod -> !plan.policy().suspend()
                && !(settingsHash.equals(pod.getAnnotations().getOrDefault(Names.SETTINGS_HASH, ""))
                        && Objects.equals(
                                pod.getAnnotations().get(Names.TEMPLATE_HASH),
                                digest.roles().get(pod.getLabels().getOrDefault(Names.ROLE, ""))));
        Map<String, Pod> byName = new TreeMap<>();
        pods.forEach(pod -> byName.put(pod.getMetadata().getName(), pod));
        return new ObservedJob(
                stored,
                plan,
                byName,
                byName.values().stream()
                        .map(pod -> new PodObserver(pod).state(outdated.test(pod.getMetadata())))
                        .toList());
    }

    public Pod pod(PodState state) {
        return requireNonNull(pods.get(state.name()));
    }
}
