package io.commjob.crds;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Max;
import io.fabric8.generator.annotation.Min;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What runs in every pod before the ranks of an attempt, and when a node is avoided. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record NodeCheck(
        @Size(max = Limits.MAX_CHECK_WORDS) @JsonPropertyDescription(
                "A command that runs once in each app container. An exit code other than 0 fails the node.")
        @Nullable List<String> command,

        @Default("true")
        @JsonPropertyDescription(
                "Whether the sidecars test the links between pods, to find one that is dead or ten times slower than the rest.")
        @Nullable Boolean links,

        @Default(Limits.DEFAULT_CHECK_TIMEOUT)
        @Size(max = 32) @ValidationRule(value = Limits.DURATION_RULE, message = Limits.DURATION_MESSAGE)
        @JsonPropertyDescription("How long the command may take.")
        @Nullable String timeout,

        @Default("" + Limits.DEFAULT_NODE_FAILURE_LIMIT)
        @Min(1) @Max(Integer.MAX_VALUE) @JsonPropertyDescription("A node that has been the first cause this many times is avoided too.")
        @Nullable Integer failureLimit) {}
