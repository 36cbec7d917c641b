package io.commjob.crds;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import org.jspecify.annotations.Nullable;

/** Which gang scheduler admits the pods. */
@JsonInclude(JsonInclude.Include.NON_NULL)
@ValidationRule(value = "self.gang != 'Kueue' || has(self.queue)", message = "Kueue needs a queue: name a LocalQueue")
public record Scheduling(
        @Required
        @JsonPropertyDescription("Kueue makes the pods a pod group. Volcano adds a PodGroup and sets schedulerName.")
        @Nullable Gang gang,

        @Size(max = 63) @Pattern("^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$") @JsonPropertyDescription("Kueue's LocalQueue, or Volcano's Queue.")
        @Nullable String queue) {

    /** The gang schedulers. */
    public enum Gang {
        @JsonProperty("Kueue")
        KUEUE,
        @JsonProperty("Volcano")
        VOLCANO
    }
}
