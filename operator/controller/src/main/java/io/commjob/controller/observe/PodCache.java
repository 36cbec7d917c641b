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

/** The pods of all jobs. One that is missing here counts as lost, so none may ever be missing by accident. */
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
        // Not an item store: the informers of several namespaces would share it, and each drop the others' pods.
        source.addIndexers(Map.of("slim", PodCache::slim));
    }

    /** It scans them all: while fabric8 updates a pod, that pod is in none of its indexes. */
    public List<Pod> of(StoredJob job) {
        String uid = job.uid();
        return source.list(pod -> job.namespace().equals(pod.getMetadata().getNamespace())
                        && owners(pod).anyMatch(owner -> uid.equals(owner.getUid())))
                .toList();
    }

    /** Drops a pod's spec and managed fields, which are most of its size and never read. It indexes nothing. */
    private static List<String> slim(Pod pod) {
        PodSpec slim = new PodSpec();
        slim.setNodeName(pod.getSpec().getNodeName());
        slim.setActiveDeadlineSeconds(pod.getSpec().getActiveDeadlineSeconds());
        pod.setSpec(slim);
        pod.getMetadata().setManagedFields(List.of());
        return List.of();
    }

    private static Stream<OwnerReference> owners(Pod pod) {
        return pod.getMetadata().getOwnerReferences().stream()
                .filter(owner -> Boolean.TRUE.equals(owner.getController()) && CommJob.KIND.equals(owner.getKind()));
    }
}
