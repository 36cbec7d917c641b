package io.commjob.controller.observe;

import io.commjob.controller.model.Names;
import io.commjob.controller.model.StoredJob;
import io.commjob.crds.CommJob;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.javaoperatorsdk.operator.api.config.informer.InformerEventSourceConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.informer.InformerEventSource;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The pods of all jobs. A pod that is missing here counts as lost, so a lookup must never miss one. */
public final class PodCache {
    public final InformerEventSource<Pod, StoredJob> source;

    public PodCache(EventSourceContext<StoredJob> context) {
        source = new InformerEventSource<>(
                InformerEventSourceConfiguration.from(Pod.class, StoredJob.class)
                        .withLabelSelector(Names.JOB_UID)
                        .withNamespacesInheritedFromController()
                        .withInformerListLimit(500L)
                        .withSecondaryToPrimaryMapper(pod -> owners(pod)
                                .map(owner -> new ResourceID(
                                        owner.getName(), pod.getMetadata().getNamespace()))
                                .collect(Collectors.toSet()))
                        .build(),
                context);
        // An indexer that only trims. A custom item store would be shared by the informers of all namespaces, and each
        // informer's list would remove the others' pods.
        source.addIndexers(Map.of("trim", PodCache::trim));
    }

    /** Scans all pods, because fabric8 removes a pod from its indexes while it updates that pod. */
    public List<Pod> of(StoredJob job) {
        String uid = job.uid();
        return source.list(pod -> job.namespace().equals(pod.getMetadata().getNamespace())
                        && owners(pod).anyMatch(owner -> uid.equals(owner.getUid())))
                .toList();
    }

    /** Drops a pod's spec and managed fields, which are most of its size and never read. It indexes nothing. */
    private static List<String> trim(Pod pod) {
        PodSpec spec = new PodSpec();
        spec.setNodeName(pod.getSpec().getNodeName());
        spec.setActiveDeadlineSeconds(pod.getSpec().getActiveDeadlineSeconds());
        pod.setSpec(spec);
        pod.getMetadata().setManagedFields(List.of());
        return List.of();
    }

    private static Stream<OwnerReference> owners(Pod pod) {
        return pod.getMetadata().getOwnerReferences().stream()
                .filter(owner -> Boolean.TRUE.equals(owner.getController()) && CommJob.KIND.equals(owner.getKind()));
    }
}
