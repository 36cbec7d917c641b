package io.commjob.controller.model;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.annotation.JsonDeserialize;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.commjob.crds.CommJob;
import io.commjob.crds.CommJobStatus;
import io.commjob.lifecycle.Lifecycle;
import io.commjob.lifecycle.plan.InvalidJobException;
import io.commjob.lifecycle.plan.JobPlan;
import io.commjob.lifecycle.plan.JobReader;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Kind;
import io.fabric8.kubernetes.model.annotation.Version;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A CommJob as the informer holds it. The spec stays raw JSON until the job's own reconciliation reads it, because one
 * object that the informer cannot read would stop every job.
 */
@Group(CommJob.GROUP)
@Version(CommJob.VERSION)
@Kind(CommJob.KIND)
@JsonInclude(JsonInclude.Include.NON_NULL)
@JsonDeserialize(using = StoredJob.Reader.class)
public final class StoredJob implements HasMetadata, Namespaced {
    private static final int MAX_SPEC_DEPTH = 64;

    private ObjectMeta metadata;
    private final JsonNode spec;
    private final @Nullable CommJobStatus status;

    public StoredJob(ObjectMeta metadata, JsonNode spec, @Nullable CommJobStatus status) {
        this.metadata = metadata;
        this.spec = spec;
        this.status = status;
    }

    @Override
    public ObjectMeta getMetadata() {
        return metadata;
    }

    @Override
    public void setMetadata(ObjectMeta metadata) {
        this.metadata = metadata;
    }

    @Override
    public void setApiVersion(String version) {}

    public JsonNode getSpec() {
        return spec;
    }

    public @Nullable CommJobStatus getStatus() {
        return status;
    }

    public String name() {
        return metadata.getName();
    }

    public String namespace() {
        return metadata.getNamespace();
    }

    public String uid() {
        return metadata.getUid();
    }

    /** Throws {@link InvalidJobException} if the job cannot run. */
    public JobPlan plan() {
        if (spec.isTextual()) {
            throw new InvalidJobException(spec.asText());
        }
        return JobReader.readStored(name(), spec);
    }

    /** Whether the spec lacks parts that only the building of pods needs. */
    public boolean isSummary() {
        return spec.has(SpecSummary.DIGEST);
    }

    public SpecDigest digest() {
        return isSummary()
                ? Json.MAPPER.convertValue(spec.get(SpecSummary.DIGEST), SpecDigest.class)
                : SpecDigest.of(plan());
    }

    /** Reads any document that the API server can store. A spec that is nested too deeply becomes an error message. */
    public static final class Reader extends JsonDeserializer<StoredJob> {
        @Override
        public StoredJob deserialize(JsonParser parser, DeserializationContext context) throws IOException {
            JsonNode document = context.readTree(parser);
            ObjectNode metadata = document.withObjectProperty("metadata")
                    .remove(List.of("managedFields", "annotations", "ownerReferences", "finalizers"));
            if (metadata.get("labels") instanceof ObjectNode labels) {
                labels.retain(Names.KUEUE_PREFIX + "queue-name", Names.KUEUE_PREFIX + "priority-class");
            }
            JsonNode spec = document.has("spec") ? document.get("spec") : JsonNodeFactory.instance.objectNode();
            return new StoredJob(
                    context.readTreeAsValue(metadata, ObjectMeta.class),
                    deeperThan(MAX_SPEC_DEPTH, spec)
                            ? new TextNode("spec is nested more than " + MAX_SPEC_DEPTH + " levels deep")
                            : SpecSummary.of(metadata.path("name").asText(), spec),
                    status(document, context));
        }

        private static @Nullable CommJobStatus status(JsonNode document, DeserializationContext context)
                throws IOException {
            try {
                return document.hasNonNull("status")
                        ? context.readTreeAsValue(document.get("status"), CommJobStatus.class)
                        : null;
            } catch (JsonProcessingException e) {
                // Fail the job: treating it as new could run a finished job again.
                String why = "the status was edited and cannot be read: " + e.getOriginalMessage();
                return Lifecycle.refuse(null, 0, why, Instant.EPOCH).status();
            }
        }

        private static boolean deeperThan(int levels, JsonNode node) {
            return levels < 0 || node.valueStream().anyMatch(child -> deeperThan(levels - 1, child));
        }
    }
}
