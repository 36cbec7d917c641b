package io.commjob.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.OnCluster;
import io.commjob.e2e.harness.Wait;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** The example as a user applies it. It runs alone, so that the nodes' counters show its traffic only. */
@OnCluster
@Isolated
class AcrossNodesTest {
    @Test
    void sumsOverTheNetworkAndLeavesNothing(Namespace namespace, Cluster cluster) {
        namespace.enforceRestricted();
        Wait.untilAsserted(() -> namespace.get("configmap/kube-root-ca.crt"));
        Map<String, Long> sentBefore = counters(cluster, "tx_bytes");
        Map<String, Long> receivedBefore = counters(cluster, "rx_bytes");

        namespace.kubectl("apply", "-f", "examples/allreduce.yaml").output();
        JsonNode job = namespace.awaitPhase(Example.NAME, "Succeeded");

        List<JsonNode> pods = namespace.list("pods");
        List<String> nodes =
                pods.stream().map(pod -> pod.at("/spec/nodeName").asText()).toList();
        assertThat(nodes).hasSize(2).doesNotHaveDuplicates();
        // Each pod's two buffers are summed before they leave it, so the payload crosses once in each direction.
        for (String node : nodes) {
            assertThat(List.of(
                            cluster.interfaceCounter(node, "tx_bytes") - sentBefore.get(node),
                            cluster.interfaceCounter(node, "rx_bytes") - receivedBefore.get(node)))
                    .as("bytes out of and into %s", node)
                    .allSatisfy(
                            bytes -> assertThat(bytes).isBetween(Example.PAYLOAD_BYTES, Example.PAYLOAD_BYTES * 7 / 4));
        }
        assertThat(namespace.finalLogs(Example.PODS.get(0)).lines())
                .containsExactlyInAnyOrder(Example.successLine(0), Example.successLine(1));
        assertThat(namespace.finalLogs(Example.PODS.get(1)).lines())
                .containsExactlyInAnyOrder(Example.successLine(2), Example.successLine(3));
        assertThat(job.at("/status/attempt").asInt()).isZero();
        assertThat(namespace.kubectl("get", "commjob").output()).contains("Succeeded", "tcp/eth0");
        Wait.untilAsserted(
                () -> assertThat(namespace.jobEvents()).containsPattern("Warning Degraded .*(?i)no RDMA device"));

        namespace.kubectl("delete", "commjob", Example.NAME).output();
        RunningJobTest.assertNothingIsLeft(namespace, cluster, pods);
    }

    private static Map<String, Long> counters(Cluster cluster, String name) {
        return Cluster.NODES.stream()
                .collect(Collectors.toMap(node -> node, node -> cluster.interfaceCounter(node, name)));
    }
}
