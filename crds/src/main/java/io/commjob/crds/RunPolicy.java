package io.commjob.crds;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Restarts, deadlines, suspension and clean-up: the part of the spec that may change at any time. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record RunPolicy(
        @Default("" + Limits.DEFAULT_BACKOFF_LIMIT)
        @Min(0) @Max(Integer.MAX_VALUE) @JsonPropertyDescription(
                "How many times the job restarts after a failure. Eviction, preemption, deletion of a pod, loss of a node and suspension are not counted.")
        @Nullable Integer backoffLimit,

        @Size(max = 255) @ValidationRule(value = "self.all(code, code >= 1 && code <= 255)", message = "exit codes are from 1 to 255")
        @JsonPropertyDescription(
                "Exit codes of a rank that fail the job at once, with no restart. Death by signal N counts as 128 + N.")
        @Nullable List<Integer> fatalExitCodes,

        @Min(1) @Max(Limits.MAX_SECONDS) @JsonPropertyDescription(
                "The job fails this long after its startTime. Resuming a suspended job resets the timer.")
        @Nullable Integer activeDeadlineSeconds,

        @Min(1) @Max(Limits.MAX_SECONDS) @JsonPropertyDescription(
                "The job fails if an attempt is not Running after this long. By default it keeps waiting, and status.message says why.")
        @Nullable Integer startupDeadlineSeconds,

        @Min(0) @Max(Integer.MAX_VALUE) @JsonPropertyDescription("The job is deleted, with its pods, this long after it ends. By default it stays.")
        @Nullable Integer ttlSecondsAfterFinished,

        @Default("Always")
        @JsonPropertyDescription("When the stopped pods, and so their logs, are kept after the job ends.")
        @Nullable KeepPods keepPods,

        @Default("false")
        @JsonPropertyDescription(
                "While true the job has no pods. Running ranks get SIGTERM and their grace period; resuming starts a new attempt.")
        @Nullable Boolean suspend,

        @Min(0) @Max(Integer.MAX_VALUE) @JsonPropertyDescription("The job fails if status.disruptions would exceed this. By default there is no limit.")
        @Nullable Integer disruptionLimit,

        @Min(1) @Max(Limits.MAX_SECONDS) @JsonPropertyDescription(
                "Once an attempt has lasted this long, earlier restarts no longer count against backoffLimit. By default they always do.")
        @Nullable Integer resetAfterSeconds,

        @Min(0) @Max(Limits.MAX_SECONDS) @JsonPropertyDescription(
                "How long an elastic role that has enough pods to start or grow waits for the rest. By default 15.")
        @Nullable Integer resizeWaitSeconds,

        @Min(0) @Max(Limits.MAX_SECONDS) @JsonPropertyDescription("The least time from one growth of an elastic role to the next. By default 60.")
        @Nullable Integer growIntervalSeconds) {

    public RunPolicy(
            @Nullable Integer backoffLimit,
            @Nullable List<Integer> fatalExitCodes,
            @Nullable Integer activeDeadlineSeconds,
            @Nullable Integer startupDeadlineSeconds,
            @Nullable Integer ttlSecondsAfterFinished,
            @Nullable KeepPods keepPods,
            @Nullable Boolean suspend) {
        this(
                backoffLimit,
                fatalExitCodes,
                activeDeadlineSeconds,
                startupDeadlineSeconds,
                ttlSecondsAfterFinished,
                keepPods,
                suspend,
                null,
                null,
                null,
                null);
    }

    /** When pods outlive their job's end. */
    public enum KeepPods {
        @JsonProperty("Always")
        ALWAYS,
        @JsonProperty("OnFailure")
        ON_FAILURE,
        @JsonProperty("Never")
        NEVER
    }
}
