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
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** The example as a user applies it. It runs alone, so that the nodes' counters show its traffic only. */
@OnCluster
@Isolated
@Tag("waits")
class AcrossNodesTest {
    private static final String OUR_KINDS = "pods,services,endpointslices,secrets,configmaps,networkpolicies,roles";

    @Test
    void sumsOverTheWireAndLeavesNothing(Namespace namespace, Cluster cluster) {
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
                .containsExactlyInAnyOrder(Example.verdictOf(0), Example.verdictOf(1));
        assertThat(namespace.finalLogs(Example.PODS.get(1)).lines())
                .containsExactlyInAnyOrder(Example.verdictOf(2), Example.verdictOf(3));
        assertThat(job.at("/status/attempt").asInt()).isZero();
        assertThat(namespace.kubectl("get", "commjob").output()).contains("Succeeded", "tcp/eth0");

        namespace.kubectl("delete", "commjob", Example.NAME).output();
        assertNothingIsLeft(namespace, cluster, pods);
    }

    @Test
    void deletingARunningJobLeavesNothing(Namespace namespace, Cluster cluster) {
        namespace.apply(new Example().withScript("echo started; exec sleep 600").manifest());
        Example.PODS.forEach(pod -> namespace.awaitLog(pod, "started"));
        List<JsonNode> pods = namespace.list("pods");
        assertThat(pods)
                .allSatisfy(pod -> assertThat(tracesOnItsNode(cluster, pod)).contains("empty-dir", "/cgroup"));

        namespace.kubectl("delete", "commjob", Example.NAME).output();

        assertNothingIsLeft(namespace, cluster, pods);
    }

    private static void assertNothingIsLeft(Namespace namespace, Cluster cluster, List<JsonNode> pods) {
        Wait.untilAsserted(() -> assertThat(namespace.list(OUR_KINDS))
                .extracting(object -> object.at("/metadata/name").asText())
                .containsExactly("kube-root-ca.crt"));
        Wait.untilAsserted(() -> assertThat(pods)
                .allSatisfy(pod -> assertThat(tracesOnItsNode(cluster, pod)).isEmpty()));
    }

    /** The pod's mounted volumes, among them its shared memory, and the cgroup files of its processes. */
    private static String tracesOnItsNode(Cluster cluster, JsonNode pod) {
        String script = "grep -F \"$0\" /proc/mounts; grep -lsF \"$0\" /proc/[0-9]*/cgroup; true";
        return cluster.onNode(
                        pod.at("/spec/nodeName").asText(),
                        "sh",
                        "-c",
                        script,
                        pod.at("/metadata/uid").asText())
                .output();
    }

    private static Map<String, Long> counters(Cluster cluster, String name) {
        return Cluster.NODES.stream()
                .collect(Collectors.toMap(node -> node, node -> cluster.interfaceCounter(node, name)));
    }
}
