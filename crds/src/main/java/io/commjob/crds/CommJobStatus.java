package io.commjob.crds;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Required;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** All the state that the operator keeps for a job. Times are RFC 3339 strings. */
@JsonInclude(JsonInclude.Include.NON_NULL)
@JsonIgnoreProperties(ignoreUnknown = true)
public record CommJobStatus(
        @JsonPropertyDescription("The job's phase. Succeeded and Failed never change.") @Nullable Phase phase,

        @JsonPropertyDescription("Why the job is in this phase, in one word.") @Nullable String reason,

        @JsonPropertyDescription("Why the job is in this phase, naming the rank or pod concerned.") @Nullable String message,

        @JsonPropertyDescription("The current attempt, from 0. Ranks see it as COMMJOB_ATTEMPT.")
        int attempt,

        @JsonPropertyDescription("The restarts that count against backoffLimit.")
        int restarts,

        @JsonPropertyDescription("The world size.") int ranks,

        @JsonPropertyDescription("The transports and devices in use between pods, such as tcp/eth0.") @Nullable String transport,

        @JsonPropertyDescription("When the job was first seen unsuspended, or last resumed.") @Nullable String startTime,

        @JsonPropertyDescription("When the current attempt began. During a back-off it is in the future.") @Nullable String attemptStartTime,

        @JsonPropertyDescription("When the job succeeded or failed.") @Nullable String completionTime,

        @JsonPropertyDescription("The first cause of the latest attempt that ended early.") @Nullable Failure lastFailure,

        @JsonPropertyDescription("The pods of each role, counted by state.") @Nullable List<RoleStatus> roles,

        @JsonPropertyDescription(
                "Running, Succeeded, Failed, Suspended, Stalled, Degraded, SeparateWorlds and ResourceMissing.")
        @Nullable List<Condition> conditions,

        @JsonPropertyDescription("The generation of the spec that this status was computed from.")
        long observedGeneration,

        @JsonPropertyDescription(
                "What the operator chose for this job's pods, so that a replacement matches the others after an upgrade.")
        @Nullable Assignment assigned,

        @JsonPropertyDescription(
                "The restarts in a row that the cluster caused, such as by eviction or the loss of a node. An attempt that lasts ten minutes ends the row.")
        @JsonInclude(JsonInclude.Include.NON_DEFAULT)
        int disruptions,

        @JsonPropertyDescription(
                "Those of the conditions Stalled, Degraded, SeparateWorlds and ResourceMissing that hold.")
        @Nullable String warning,

        @JsonPropertyDescription(
                "Which way the collectives went, once a job with mpi.collectives CommJob has succeeded.")
        @Nullable MpiStatus mpi,

        @JsonPropertyDescription("Which pods run ranks, in a job with minPods, spares, dependsOn or successRoles.")
        @Nullable Membership membership,

        @JsonPropertyDescription("With nodeCheck, up to 64 nodes that have been the first cause of a failure.")
        @Nullable List<NodeStatus> nodes) {

    @SuppressWarnings("TooManyParameters") // Released.
    public CommJobStatus(
            @Nullable Phase phase,
            @Nullable String reason,
            @Nullable String message,
            int attempt,
            int restarts,
            int ranks,
            @Nullable String transport,
            @Nullable String startTime,
            @Nullable String attemptStartTime,
            @Nullable String completionTime,
            @Nullable Failure lastFailure,
            @Nullable List<RoleStatus> roles,
            @Nullable List<Condition> conditions,
            long observedGeneration,
            @Nullable Assignment assigned) {
        this(
                phase,
                reason,
                message,
                attempt,
                restarts,
                ranks,
                transport,
                startTime,
                attemptStartTime,
                completionTime,
                lastFailure,
                roles,
                conditions,
                observedGeneration,
                assigned,
                0,
                null,
                null,
                null,
                null);
    }

    /** The condition of this type, if it has ever been set. */
    public Optional<Condition> condition(String type) {
        return conditions == null
                ? Optional.empty()
                : conditions.stream().filter(c -> c.type().equals(type)).findFirst();
    }

    public CommJobStatus withAssigned(@Nullable Assignment assignment) {
        return new CommJobStatus(
                phase,
                reason,
                message,
                attempt,
                restarts,
                ranks,
                transport,
                startTime,
                attemptStartTime,
                completionTime,
                lastFailure,
                roles,
                conditions,
                observedGeneration,
                assignment,
                disruptions,
                warning,
                mpi,
                membership,
                nodes);
    }

    /** The pods of the current attempt, or of the last one while the next is being prepared. */
    @JsonInclude(JsonInclude.Include.NON_NULL)
    @JsonIgnoreProperties(ignoreUnknown = true)
    public record Membership(
            @Required
            @JsonPropertyDescription("Their commjob.io/pod-index labels in the order of their ranks, such as 0,4,2-3.")
            String members,

            @JsonPropertyDescription("How many of them belong to the elastic role.")
            int pods,

            @JsonPropertyDescription("The label selector of the elastic role's pods, for autoscalers.") @Nullable String selector,

            @JsonPropertyDescription("The roles that have finished, and do not run again.") @Nullable List<String> completedRoles,

            @JsonPropertyDescription("Counts pods without ranks that were replaced, so that each has a new name.")
            int replacements,

            @JsonPropertyDescription("Since when the elastic role has had enough pods to start or grow, but not all.")
            @Nullable String waitingSince,

            @JsonPropertyDescription("When the elastic role last grew.") @Nullable String lastGrowthTime) {}

    /** A node's part in the job's failures. */
    @JsonIgnoreProperties(ignoreUnknown = true)
    public record NodeStatus(
            @Required @JsonPropertyDescription("The node's name.")
            String name,

            @JsonPropertyDescription("How often it was the first cause.")
            int failures,

            @JsonPropertyDescription("Whether the job keeps off it.")
            boolean avoided,

            @Required @JsonPropertyDescription("Its latest failure.")
            String message) {}

    /** Totals over the ranks of the last attempt. Each rank counts the larger of its two buffers in each call. */
    @JsonIgnoreProperties(ignoreUnknown = true)
    public record MpiStatus(
            @JsonPropertyDescription("The bytes of the collectives that the sidecars ran.")
            long sidecarBytes,

            @JsonPropertyDescription("The bytes of the collectives that the image's MPI ran.")
            long libraryBytes) {}

    /** Why an attempt ended early. */
    @JsonInclude(JsonInclude.Include.NON_NULL)
    @JsonIgnoreProperties(ignoreUnknown = true)
    public record Failure(
            @JsonPropertyDescription("The attempt that ended.")
            int attempt,

            @Required @JsonPropertyDescription("The kind of cause.")
            String reason,

            @Required
            @JsonPropertyDescription("What happened, with the rank's last lines of stderr where there are any.")
            String message,

            @Required @JsonPropertyDescription("When the operator learned of it.")
            String time,

            @JsonPropertyDescription("The pod at fault.") @Nullable String pod,

            @JsonPropertyDescription("The rank at fault.") @Nullable Integer rank,

            @JsonPropertyDescription("Its exit code, or 128 + N for signal N.") @Nullable Integer exitCode) {}

    /** The pods of one role. */
    @JsonIgnoreProperties(ignoreUnknown = true)
    public record RoleStatus(
            @Required @JsonPropertyDescription("The role's name.")
            String name,

            @JsonPropertyDescription("Pods whose app container has not started.")
            int pending,

            @JsonPropertyDescription("Pods whose app container is running.")
            int running,

            @JsonPropertyDescription("Pods whose app container exited with 0.")
            int succeeded,

            @JsonPropertyDescription("Pods that ended in any other way.")
            int failed) {}

    /** A standard Kubernetes condition. */
    @JsonIgnoreProperties(ignoreUnknown = true)
    public record Condition(
            @Required @JsonPropertyDescription("The condition's name.")
            String type,

            @Required @JsonPropertyDescription("True or False.")
            String status,

            @Required @JsonPropertyDescription("Why, in one word.")
            String reason,

            @Required @JsonPropertyDescription("Why, in a sentence.")
            String message,

            @Required @JsonPropertyDescription("When the status last changed.")
            String lastTransitionTime,

            @JsonPropertyDescription("The generation of the spec that this condition was computed from.")
            long observedGeneration) {
        public boolean holds() {
            return status.equals("True");
        }
    }

    /** What the operator chose for the job's pods. It is kept until the job is suspended. */
    @JsonInclude(JsonInclude.Include.NON_NULL)
    @JsonIgnoreProperties(ignoreUnknown = true)
    public record Assignment(
            @Required @JsonPropertyDescription("The sidecar's image.")
            String sidecarImage,

            @JsonPropertyDescription("With hostNetwork, the first of the job's block of 16 host ports.") @Nullable Integer firstHostPort,

            @JsonPropertyDescription("The chart's other settings for the sidecar.") @Nullable SidecarOptions sidecar,

            @JsonPropertyDescription(
                    "True until the job first starts. Until then, pods that cannot start take new settings of the chart.")
            @Nullable Boolean provisional,

            @JsonPropertyDescription(
                    "Pods created for an earlier attempt hold a Secret that was deleted, so they join no further attempt.")
            @Nullable Integer minPodAttempt) {
        public Assignment(String sidecarImage, @Nullable Integer firstHostPort) {
            this(sidecarImage, firstHostPort, null, null, null);
        }
    }

    /** The chart's settings for the sidecar, besides its image. */
    @JsonIgnoreProperties(ignoreUnknown = true)
    public record SidecarOptions(
            @Required @JsonPropertyDescription("The image's pull policy.")
            String pullPolicy,

            @Required @JsonPropertyDescription("The image's pull secrets.")
            List<String> pullSecrets,

            @Required @JsonPropertyDescription("The least CPU request.")
            String cpuRequest,

            @Required @JsonPropertyDescription("The least CPU limit.")
            String cpuLimit,

            @Required @JsonPropertyDescription("The memory beside the shared volume.")
            String memory) {}
}
