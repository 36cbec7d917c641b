package io.commjob.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.Documents;
import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.OnCluster;
import io.commjob.e2e.harness.Repository;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code examples/mpi/heat.yaml} in a restricted namespace, with each family of MPI and both ways of starting. */
@OnCluster
class MpiImageTest {
    private static final String LINE = "rank %d of 4: the rod's mean is 50.0 degrees";

    @ParameterizedTest
    @ValueSource(strings = {"openmpi", "mpich"})
    void runsAsTheCommandAndUnderMpirun(String mpi, Cluster cluster, Namespace namespace) {
        cluster.load(mpi + "-example");
        namespace.enforceRestricted();
        String example = Repository.read("examples/mpi/heat.yaml").replace("openmpi-example", mpi + "-example");

        namespace.apply(example);
        namespace.awaitPhase("heat", "Succeeded");
        assertThat(namespace.finalLogs("heat-worker-0")).contains(LINE.formatted(0), LINE.formatted(1));
        assertThat(namespace.finalLogs("heat-worker-1")).contains(LINE.formatted(2), LINE.formatted(3));

        ObjectNode once = (ObjectNode) Documents.yaml(example);
        once.withObject("/metadata").put("name", "once");
        once.withObject("/spec/mpi").put("collectives", "CommJob");
        once.withObject("/spec/roles/0").put("launch", "Once");
        ObjectNode app = once.withObject("/spec/roles/0/template/spec/containers/0");
        app.putArray("command").add("mpirun").add("heat");
        app.putArray("env").addObject().put("name", "COMMJOB_MPI_MIN_BYTES").put("value", "0");
        namespace.apply(once.toString());

        assertThat(namespace
                        .awaitPhase("once", "Succeeded")
                        .at("/status/mpi/sidecarBytes")
                        .asInt())
                .isEqualTo(4 * Double.BYTES);
        assertThat(namespace.finalLogs("once-worker-0")).contains(LINE.formatted(0), LINE.formatted(3));
    }
}
