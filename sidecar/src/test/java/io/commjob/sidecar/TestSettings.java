package io.commjob.sidecar;

import io.commjob.control.settings.AttemptSettings;
import io.commjob.control.settings.PodDirectory;
import io.commjob.control.settings.PodIdentity;
import io.commjob.control.settings.PodShape;
import io.commjob.control.settings.Ports;
import io.commjob.control.settings.SidecarSettings;
import io.commjob.control.settings.SidecarSettings.Backend;
import io.commjob.control.settings.SidecarSettings.Rdma;
import io.commjob.control.settings.SidecarSettings.Timeouts;
import io.commjob.control.settings.SidecarSettings.TransportSettings;
import java.nio.file.Path;
import java.time.Duration;

/** Settings for the tests' sidecars. */
public final class TestSettings {
    /** Longer than any test may take, so a test that passes has not relied on a timeout. */
    public static final Duration NEVER = Duration.ofHours(1);

    public static final PodIdentity IDENTITY = new PodIdentity("p1", "n1", "127.0.0.1", "the secret of this job");

    private TestSettings() {}

    public static SidecarSettings of(PodShape shape) {
        return of(shape, Path.of("unused"), Rdma.DISABLED, NEVER);
    }

    public static SidecarSettings of(PodShape shape, Path directory, Rdma rdma, Duration peerTimeout) {
        return new SidecarSettings(
                "uid",
                "train",
                shape,
                new PodDirectory(directory),
                directory.resolve("order"),
                Ports.ANY,
                new TransportSettings(Backend.UCX, rdma, false, ""),
                1 << 20,
                new Timeouts(NEVER, NEVER, peerTimeout, NEVER),
                "",
                false,
                SidecarSettings.MpiSettings.DEFAULT,
                AttemptSettings.DEFAULT);
    }
}
