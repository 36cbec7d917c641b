package io.commjob.crds;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import org.jspecify.annotations.Nullable;

/** What CommJob does for a program that uses the MPI library in its image. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record Mpi(
        @JsonPropertyDescription(
                "CommJob sends the program's collectives through the sidecar. Native, the default, leaves them to the image's MPI.")
        @Nullable Collectives collectives) {

    /** Who does an MPI program's collectives. */
    public enum Collectives {
        @JsonProperty("Native")
        NATIVE,
        @JsonProperty("CommJob")
        COMMJOB
    }
}
