package io.commjob.controller.observe;

import io.commjob.controller.model.Names;
import io.commjob.controller.model.Settings;
import io.commjob.controller.model.StoredJob;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.api.model.networking.v1.NetworkPolicy;
import io.javaoperatorsdk.operator.api.config.informer.InformerEventSourceConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.informer.InformerEventSource;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** Knows which jobs have their Service and NetworkPolicy, and reconciles a job when it loses one. */
public final class SupportCache {
    private final Map<String, InformerEventSource<?, StoredJob>> sources = new LinkedHashMap<>();

    public SupportCache(EventSourceContext<StoredJob> context, Settings settings) {
        sources.put("services", source(Service.class, context, service -> service.setSpec(null)));
        if (settings.networkPolicies()) {
            sources.put("networkpolicies", source(NetworkPolicy.class, context, policy -> policy.setSpec(null)));
        }
    }

    public Collection<InformerEventSource<?, StoredJob>> sources() {
        return sources.values();
    }

    /** The plural names of the kinds that the job lacks. An object that was just created may still be among them. */
    public Set<String> missing(StoredJob job) {
        Set<String> missing = new HashSet<>();
        sources.forEach((plural, source) -> {
            String name = plural.equals("services") ? job.name() : Names.unique(job, "");
            if (source.get(new ResourceID(name, job.namespace()))
                    .filter(object ->
                            job.uid().equals(object.getMetadata().getLabels().get(Names.JOB_UID)))
                    .isEmpty()) {
                missing.add(plural);
            }
        });
        return missing;
    }

    private static <T extends HasMetadata> InformerEventSource<T, StoredJob> source(
            Class<T> kind, EventSourceContext<StoredJob> context, Consumer<T> dropSpec) {
        var source = new InformerEventSource<T, StoredJob>(
                InformerEventSourceConfiguration.from(kind, StoredJob.class)
                        .withLabelSelector(Names.JOB_UID)
                        .withNamespacesInheritedFromController()
                        .withInformerListLimit(100L)
                        .withOnAddFilter(_ -> false)
                        .build(),
                context);
        source.addIndexers(Map.of("trim", object -> {
            dropSpec.accept(object);
            ObjectMeta metadata = object.getMetadata();
            metadata.setAnnotations(Map.of());
            metadata.setManagedFields(List.of());
            metadata.setLabels(Map.of(Names.JOB_UID, metadata.getLabels().getOrDefault(Names.JOB_UID, "")));
            return List.of();
        }));
        return source;
    }
}
