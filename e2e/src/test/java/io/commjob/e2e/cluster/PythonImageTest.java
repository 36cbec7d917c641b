package io.commjob.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.OnCluster;
import io.commjob.e2e.harness.Repository;
import org.junit.jupiter.api.Test;

/** The Python package and its library reach a pod through the shared volume. */
@OnCluster
class PythonImageTest {
    @Test
    void runsNumPyInAnImageWithNothingOfOurs(Cluster cluster, Namespace namespace) {
        String files = Command.of("tar", "--list", "--file", "build/layers/python-example.tar")
                .in(Repository.ROOT)
                .output();
        assertThat(files.lines()).contains("./bin/python").noneMatch(file -> file.contains("commjob"));
        cluster.load("python-example");
        namespace.enforceRestricted();

        namespace.apply(Repository.read("examples/python/regression.yaml"));
        namespace.awaitPhase("regression", "Succeeded");

        assertThat(namespace.finalLogs("regression-worker-0") + namespace.finalLogs("regression-worker-1"))
                .containsPattern("rank 0 of 4 on node.: the weights are \\[2.0, -1.0, 0.5]")
                .containsPattern("rank 3 of 4 on node.: the weights are \\[2.0, -1.0, 0.5]");
    }
}
