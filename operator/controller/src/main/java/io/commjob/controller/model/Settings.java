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

    /** Applies only beside an app that has a CPU limit itself. */
    @WithDefault("1")
    String sidecarCpuLimit();

    /** What the sidecar needs beside the shared volume. */
    @WithDefault("192Mi")
    String sidecarMemory();

    @WithDefault("true")
    boolean networkPolicies();

    @WithDefault("100")
    int writesPerSecond();

    @WithDefault("200")
    int writeBurst();

    @WithDefault("commjob")
    String leaseName();
}
