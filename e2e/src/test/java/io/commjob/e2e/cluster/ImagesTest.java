package io.commjob.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.OnCluster;
import io.commjob.e2e.harness.Repository;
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
        assertThat(filesOf(image))
                .contains("./opt/commjob/runtime/bin/java")
                .noneMatch(file -> file.matches(".*/(ba|da|a|k|z)?sh"));
    }

    @Test
    void onlyTheSidecarHasUcx() {
        assertThat(filesOf("sidecar")).anyMatch(file -> file.contains("libucp"));
        assertThat(filesOf("example")).noneMatch(file -> file.matches(".*(ucx|libuc[mpst]|ibverbs).*"));
    }

    private static List<String> filesOf(String image) {
        String listLayers = "tar --extract --file \"$0\" --wildcards '*.tar' --to-command 'tar --list'";
        return Command.of("sh", "-c", listLayers, Repository.ROOT + "/build/images/" + image + ".tar")
                .output()
                .lines()
                .toList();
    }
}
