package io.commjob.crds;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonPropertyDescription;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Size;
import io.fabric8.generator.annotation.ValidationRule;
import io.fabric8.kubernetes.api.model.Quantity;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** How the sidecars reach each other. */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record Transport(
        @Default("UCX") @JsonPropertyDescription("The library that moves the data.") @Nullable Backend backend,

        @Default("Preferred")
        @JsonPropertyDescription(
                "Required fails the job rather than use TCP. Preferred falls back to TCP and sets the Degraded condition. Disabled never touches an RDMA device.")
        @Nullable Rdma rdma,

        @Size(max = 16) @JsonPropertyDescription(
                "Resources for the sidecar alone, as both request and limit: a device such as rdma/hca, or huge pages. cpu and memory replace the chart's values; the arenas are added to memory.")
        @Nullable Map<String, Quantity> resources,

        @Size(max = 16) @JsonPropertyDescription("Names from the template's resourceClaims that the sidecar gets.")
        @Nullable List<String> claims,

        @Size(max = 16) @JsonPropertyDescription(
                "The devices that may carry data, such as mlx5_0:1. By default, all that the sidecar sees.")
        @Nullable List<String> devices,

        @Size(max = 15) @JsonPropertyDescription(
                "The network interface on which peers connect. By default the pod's own address, or net1 when networks is set.")
        @Nullable String interfaceName,

        @Size(max = 16) @JsonPropertyDescription("Multus networks to attach, each as name or namespace/name.") @Nullable List<String> networks,

        @Default("false")
        @JsonPropertyDescription(
                "Whether sidecars on one node move data through memory. It sets hostIPC and hostPID and lifts the sidecar's seccomp profile, which only the privileged Pod Security level allows.")
        @Nullable Boolean sameNodeMemory,

        @Default("false")
        @JsonPropertyDescription(
                "Whether the sidecar runs as root with IPC_LOCK and no other capability, so that it can register its arenas on nodes whose container runtime limits locked memory. Only the privileged Pod Security level allows it.")
        @Nullable Boolean lockMemory,

        @Size(max = 64) @ValidationRule(
                value = "self.all(name, name.startsWith('UCX_') || name.startsWith('FI_'))",
                message = "only UCX_* and FI_* variables can be set here: put others in the template")
        @JsonPropertyDescription("UCX_* and FI_* variables for the sidecar. They override CommJob's own settings.")
        @Nullable Map<String, String> env) {

    /** The library that moves the data. */
    public enum Backend {
        @JsonProperty("UCX")
        UCX,
        @JsonProperty("Libfabric")
        LIBFABRIC
    }

    /** Whether RDMA must, may or may not be used. */
    public enum Rdma {
        @JsonProperty("Preferred")
        PREFERRED,
        @JsonProperty("Required")
        REQUIRED,
        @JsonProperty("Disabled")
        DISABLED
    }
}
