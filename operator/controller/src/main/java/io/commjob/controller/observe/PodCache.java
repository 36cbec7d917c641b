package io.commjob.controller.observe;

import io.commjob.control.settings.Order;
import io.commjob.control.status.HttpApi;
import io.commjob.control.support.Text;
import io.commjob.controller.model.Names;
import io.commjob.controller.model.StoredJob;
import io.commjob.crds.CommJob;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.OwnerReference;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.javaoperatorsdk.operator.api.config.informer.InformerEventSourceConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.informer.InformerEventSource;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The pods of all jobs. A pod that is missing here counts as lost, so a lookup must never miss one. */
public final class PodCache {
    private static final int MAX_ANNOTATION_CHARS = 8192;
    private static final Set<String> ANNOTATIONS = Set.of(
            Order.ANNOTATION,
            HttpApi.TOKEN_ANNOTATION,
            Names.CREATED_FOR_ATTEMPT,
            Names.APP_CONTAINER,
            Names.TEMPLATE_HASH,
            Names.SETTINGS_HASH,
            Names.KUEUE_PREFIX + "retriable-in-group");
    private static final Set<String> LABELS =
            Set.of(Names.JOB_UID, Names.ROLE, Names.POD_INDEX, Names.KUEUE_PREFIX + "pod-group-name");

    public final InformerEventSource<Pod, StoredJob> source;

    public PodCache(EventSourceContext<StoredJob> context) {
        source = new InformerEventSource<>(
                InformerEventSourceConfiguration.from(Pod.class, StoredJob.class)
                        .withLabelSelector(Names.JOB_UID)
                        .withNamespacesInheritedFromController()
                        .withInformerListLimit(100L)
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

    /** The pods that are being deleted with their job, given the UIDs of the jobs that remain. */
    public Stream<Pod> orphans(Set<String> jobUids) {
        return source.list(
                pod -> pod.isMarkedForDeletion() && owners(pod).noneMatch(owner -> jobUids.contains(owner.getUid())));
    }

    /** Drops all that is never read, since a tenant decides how large that is. It indexes nothing. */
    private static List<String> trim(Pod pod) {
        PodSpec spec = new PodSpec();
        spec.setNodeName(pod.getSpec().getNodeName());
        spec.setActiveDeadlineSeconds(pod.getSpec().getActiveDeadlineSeconds());
        pod.setSpec(spec);
        ObjectMeta metadata = pod.getMetadata();
        metadata.setManagedFields(List.of());
        metadata.setFinalizers(List.of());
        metadata.setOwnerReferences(owners(pod).toList());
        metadata.setLabels(only(LABELS, metadata.getLabels()));
        metadata.setAnnotations(only(ANNOTATIONS, metadata.getAnnotations()));
        return List.of();
    }

    private static Map<String, String> only(Set<String> keys, Map<String, String> all) {
        return keys.stream()
                .filter(all::containsKey)
                .collect(Collectors.toMap(
                        key -> key, key -> Text.clip(all.getOrDefault(key, ""), MAX_ANNOTATION_CHARS)));
    }

    private static Stream<OwnerReference> owners(Pod pod) {
        return pod.getMetadata().getOwnerReferences().stream()
                .filter(owner -> Boolean.TRUE.equals(owner.getController()) && CommJob.KIND.equals(owner.getKind()));
    }
}
