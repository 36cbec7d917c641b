package io.commjob.controller.model;

import io.smallrye.config.ConfigMapping;
import io.smallrye.config.WithDefault;
import java.util.List;
import java.util.Optional;

/** The operator's configuration. The chart sets it through variables such as OPERATOR_SIDECAR_IMAGE. */
@ConfigMapping(prefix = "operator")
public interface Settings {
    String sidecarImage();

    /** Added to every job's pods. They must exist in the job's namespace. */
    Optional<List<String>> sidecarPullSecrets();

    @WithDefault("IfNotPresent")
    String sidecarPullPolicy();

    @WithDefault("100m")
    String sidecarCpuRequest();

    /** Applies only if the app has a CPU limit. */
    @WithDefault("1")
    String sidecarCpuLimit();

    /** The sidecar's memory, not counting the shared volume. */
    @WithDefault("192Mi")
    String sidecarMemory();

    @WithDefault("true")
    boolean networkPolicies();

    /** Who may reach the sidecars' HTTP port from outside the job: NetworkPolicy peers, as a JSON list. */
    @WithDefault("[]")
    String httpClients();

    @WithDefault("100")
    int writesPerSecond();

    @WithDefault("200")
    int writeBurst();

    @WithDefault("commjob")
    String leaseName();
}
