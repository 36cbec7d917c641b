package io.commjob.crds;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.Quantity;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A group of identical pods. The template stays raw JSON, so that fields this model does not know reach the pod.
 * No field has a default in the CRD: a list is applied whole, so a role with defaults would never equal its manifest.
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record Role(
        @Required
        @Size(max = 59) @Pattern(Limits.LABEL_PATTERN) @JsonPropertyDescription("The role's name. Its pods have the host names <job>-<role>-<index>.")
        @Nullable String name,

        @Required
        @Min(1) @Max(Limits.MAX_PODS) @JsonPropertyDescription(
                "How many pods run ranks. With minPods it is the size to aim for, and may change at any time.")
        @Nullable Integer pods,

        @Min(0) @Max(Limits.MAX_RANKS_PER_POD) @JsonPropertyDescription(
                "How many ranks each pod holds. By default one. With launch Once these are its slots, and a first role that only runs mpirun has 0.")
        @Nullable Integer ranksPerPod,

        @JsonPropertyDescription(
                "PerRank, the default, runs the command once for each rank. PerPod runs it once in each pod, and it starts the ranks (torchrun, mp.spawn). Once, on the first role, runs it in the job's first pod only, and it starts the ranks in all pods (mpirun, deepspeed).")
        @Nullable Launch launch,

        @ValidationRule(value = Limits.SHARED_MEMORY_RULE, message = Limits.SHARED_MEMORY_MESSAGE)
        @JsonPropertyDescription("Replaces the job's sharedMemory for this role.")
        @Nullable Quantity sharedMemory,

        @JsonPropertyDescription("Overrides parts of the job's transport for this role.") @Nullable RoleTransport transport,

        @Required
        @JsonPropertyDescription(
                "A pod template, as in a Job. Its first container is the app. restartPolicy is always Never.")
        @Nullable JsonNode template,

        @Min(1) @Max(Limits.MAX_PODS) @JsonPropertyDescription(
                "Makes the role elastic: it runs with as few as this many pods while no more are to be had. Only one role can have it.")
        @Nullable Integer minPods,

        @Min(1) @Max(Limits.MAX_PODS) @JsonPropertyDescription("With minPods, the role always runs with a multiple of this many pods.")
        @Nullable Integer podStep,

        @Min(0) @Max(Limits.MAX_SPARES) @JsonPropertyDescription("How many further pods stand ready, with no rank, to take a lost pod's place.")
        @Nullable Integer spares,

        @Size(max = 8) @JsonPropertyDescription("The roles that this one waits for.") @Nullable List<Dependency> dependsOn) {

    /** A role to wait for. */
    public record Dependency(
            @Required @Size(max = 59) @JsonPropertyDescription("That role's name.") @Nullable String name,

            @Required
            @JsonPropertyDescription(
                    "Ready waits until its ranks have started and its readiness probes pass. Complete waits until it has succeeded, and only then are this role's pods created.")
            @Nullable Status status) {

        /** How far that role must have come. */
        public enum Status {
            @JsonProperty("Ready")
            READY,
            @JsonProperty("Complete")
            COMPLETE
        }
    }

    /** Who starts a pod's ranks. */
    public enum Launch {
        @JsonProperty("PerRank")
        PER_RANK,
        @JsonProperty("PerPod")
        PER_POD,
        @JsonProperty("Once")
        ONCE
    }

    /** What a role may override of the job's transport. */
    @JsonInclude(JsonInclude.Include.NON_NULL)
    public record RoleTransport(
            @Size(max = 16) @JsonPropertyDescription("Replaces the job's transport.resources for this role; {} requests none.")
            @Nullable Map<String, Quantity> resources) {}
}
