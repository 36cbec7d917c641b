package io.commjob.control.settings;

import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.commjob.control.settings.SidecarSettings.Backend;
import io.commjob.control.settings.SidecarSettings.Rdma;
import io.commjob.control.settings.SidecarSettings.Timeouts;
import io.commjob.control.settings.SidecarSettings.TransportSettings;
import io.commjob.control.support.ControlException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SidecarSettingsTest {
    private static final SidecarSettings SETTINGS = new SidecarSettings(
            "uid",
            "train",
            new PodShape("worker", 1, 2, 4, 4, 8),
            PodDirectory.DEFAULT,
            Path.of("/order"),
            Ports.DEFAULT,
            new TransportSettings(Backend.LIBFABRIC, Rdma.REQUIRED, true, "net1"),
            1L << 33,
            new Timeouts(ofMinutes(10), ofMinutes(1), ofSeconds(10), ofSeconds(0)),
            "slice=64",
            true,
            new SidecarSettings.MpiSettings(true, true),
            new AttemptSettings(true, ofSeconds(90), ofMinutes(5), true, true));

    @Test
    void theSidecarReadsWhatTheOperatorWrote() {
        assertThat(SidecarSettings.fromEnvironment(SETTINGS.toEnvironment())).isEqualTo(SETTINGS);
    }

    /** A replacement pod of a running job gets the job's old sidecar, with settings from today's operator. */
    @Test
    void everyVariableOfRelease010IsStillWritten() throws IOException {
        assertThat(SETTINGS.toEnvironment().entrySet().stream().map(Object::toString))
                .containsAll(Files.readAllLines(Path.of("src/test/resources/release-0.1.0/settings.env")));
    }

    @ParameterizedTest
    @CsvSource({
        "COMMJOB_JOB_UID, '', COMMJOB_JOB_UID is not set",
        "COMMJOB_HTTP_PORT, 70000, not a number from 0 to 65535",
        "COMMJOB_BACKEND, mpi, 'not one of [UCX, LIBFABRIC]'",
        "COMMJOB_RANKS, 5, cannot hold 5 ranks from rank 4 in a world of 8"
    })
    void aWrongVariableIsExplained(String name, String value, String message) {
        Map<String, String> environment = SETTINGS.toEnvironment();
        environment.put(name, value);
        assertThatThrownBy(() -> SidecarSettings.fromEnvironment(environment))
                .isInstanceOf(ControlException.class)
                .hasMessageContaining(message);
    }

    @Test
    void theSecretStaysOutOfLogs() {
        assertThat(new PodIdentity("p", "n", "10.0.0.1", "0123456789abcdef").toString())
                .doesNotContain("0123");
    }
}
