package io.commjob.e2e.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.InGuest;
import io.commjob.e2e.harness.Repository;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs {@link VerbsConformance} in the guest, on the libraries of dist/. It is long, so only `make test-verbs` does. */
@InGuest
class VerbsConformanceSuite {
    private static final Duration DEADLINE = Duration.ofMinutes(25);

    @ParameterizedTest
    @ValueSource(strings = {"ucx", "libfabric"})
    @Timeout(value = 30, unit = TimeUnit.MINUTES)
    void passes(String backend) {
        Path java = Path.of(System.getProperty("java.home"), "bin", "java");
        String out = Command.of(Repository.ROOT.resolve("e2e/guest/guest").toString())
                .with("--timeout", Long.toString(DEADLINE.toSeconds()))
                .with("env", "COMMJOB_HOME=" + Repository.DIST, "RDMAV_DRIVERS=rxe")
                .with(
                        java.toString(),
                        "--enable-native-access=ALL-UNNAMED",
                        "-XX:+UseSerialGC",
                        "-XX:TieredStopAtLevel=1")
                .with("-cp", System.getProperty("java.class.path"), VerbsConformance.class.getName(), backend)
                .in(Repository.ROOT)
                .deadline(DEADLINE.plusMinutes(1))
                .output();

        System.out.print(out);
        assertThat(out).containsPattern("(?m)^[1-9]\\d* passed$");
    }
}
