package io.commjob.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.OnCluster;
import io.commjob.e2e.harness.Repository;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the images hold. They are built only where a cluster can run them. */
@OnCluster
class ImagesTest {
    @ParameterizedTest
    @ValueSource(strings = {"operator", "sidecar", "example"})
    void haveNoShell(String image) {
        assertThat(filesOf(image)).contains("./opt/commjob/runtime/bin/java").noneMatch(file -> file.endsWith("sh"));
    }

    @Test
    void onlyTheSidecarHasUcx() {
        assertThat(filesOf("sidecar")).anyMatch(file -> file.contains("libucp"));
        assertThat(filesOf("example")).noneMatch(file -> file.matches(".*(ucx|libuc[mpst]|ibverbs).*"));
    }

    @Test
    void theSidecarStartsFromItsAotCache(Namespace namespace, Cluster cluster) throws IOException {
        namespace.apply(new Example().withScript("exec sleep 600").manifest());
        JsonNode pod = namespace.await(
                "pod/" + Example.PODS.getFirst(),
                found -> found.at("/status/initContainerStatuses/0/started").asBoolean());

        long sidecar = new RunningPod(cluster, pod).sidecar().pid();

        assertThat(Files.readString(Path.of("/proc/" + sidecar, "maps"))).contains("/lib/sidecar/classes.aot");
    }

    private static List<String> filesOf(String image) {
        String listLayers = "tar --extract --file \"$0\" --wildcards '*.tar' --to-command 'tar --list'";
        return Command.of("sh", "-c", listLayers, Repository.ROOT + "/build/images/" + image + ".tar")
                .output()
                .lines()
                .toList();
    }
}
