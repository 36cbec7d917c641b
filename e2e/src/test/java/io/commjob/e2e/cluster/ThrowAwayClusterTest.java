package io.commjob.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.OnCluster;
import io.commjob.e2e.harness.Running;
import io.commjob.e2e.harness.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A second cluster, beside the shared one, whose user goes away. */
@OnCluster
class ThrowAwayClusterTest {
    @ParameterizedTest
    @ValueSource(strings = {"INT", "KILL"})
    void isRemovedAfterASignalToItsUser(String signal) throws IOException {
        // As a terminal does, the test signals a whole process group. A background job inherits an ignored SIGINT.
        Command command = Command.of("setsid", "env", "--default-signal=INT", Cluster.SCRIPT.toString(), "with", "1")
                .with("sh", "-c", "echo \"ready in $CLUSTER_DIR\"; exec sleep 600");
        try (Running user = command.start()) {
            Path folder = Path.of(user.awaitOutput("^ready in (.+)\\n").group(1));
            List<ProcessHandle> processes = user.handle().descendants().toList();
            List<Path> cgroups = Files.readAllLines(folder.resolve("cgroups")).stream()
                    .map(Path::of)
                    .toList();
            assertThat(processes)
                    .anyMatch(process -> process.info().command().orElse("").endsWith("/kubelet"));
            assertThat(cgroups).isNotEmpty().allMatch(Files::isDirectory);

            Running.signal(signal, -user.handle().pid());

            assertThat(user.finish().exitCode()).isNotZero();
            Wait.untilAsserted(() -> {
                assertThat(processes)
                        .noneMatch(process -> process.info().command().isPresent() && process.isAlive());
                assertThat(cgroups).noneMatch(Files::exists);
                assertThat(folder).doesNotExist();
            });
        }
    }
}
