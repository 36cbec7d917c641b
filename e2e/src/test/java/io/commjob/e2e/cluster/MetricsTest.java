package io.commjob.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.OnCluster;
import io.commjob.e2e.harness.Wait;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** The Prometheus endpoints of a job that has made one call. */
@OnCluster
@Execution(CONCURRENT)
class MetricsTest {
    private static final int SIDECAR_PORT = 7471;
    private static final int OPERATOR_PORT = 8080;

    @Test
    void countTheCallAndTheJob(Namespace namespace, Cluster cluster) {
        String pod = Example.PODS.get(0);
        Namespace system = cluster.namespace(Cluster.OPERATOR_NAMESPACE);
        namespace.apply(new Example()
                .withScript("commjob-example allreduce && exec sleep 600")
                .manifest());
        namespace.awaitLog(pod, Example.verdictOf(0));

        Wait.untilAsserted(() -> {
            String sidecar = namespace.httpGet(pod, SIDECAR_PORT, "/metrics");
            assertThat(sum(sidecar, "commjob_calls_total", "operation=\"allreduce\""))
                    .isEqualTo(2);
            assertThat(sum(sidecar, "commjob_transport_bytes_total", "transport=\"tcp\""))
                    .isGreaterThanOrEqualTo(2 * Example.PAYLOAD_BYTES);
        });
        // Of several replicas, only the leader counts jobs.
        Wait.untilAsserted(() -> assertThat(system.podNames())
                .anySatisfy(operator -> assertThat(sum(
                                system.httpGet(operator, OPERATOR_PORT, "/metrics"),
                                "commjob_jobs",
                                "phase=\"Running\""))
                        .isPositive()));
    }

    private static double sum(String exposition, String metric, String label) {
        assertThat(exposition).contains("# TYPE " + metric + " ");
        return exposition
                .lines()
                .filter(line -> line.startsWith(metric + "{") && line.contains(label))
                .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))))
                .sum();
    }
}
