package io.commjob.e2e.operator;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.Documents;
import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.OnCluster;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** The cluster's nodes have no RDMA device. */
@OnCluster
@Execution(ExecutionMode.CONCURRENT)
class TransportPolicyTest {
    @Test
    void devicesAndPrivilegesGoToTheSidecarAlone(Namespace ns) {
        Manifest.gated("j", 1)
                .spec("""
                        transport: {
                          resources: {rdma/hca: 1, hugepages-2Mi: 64Mi}, claims: [nic], networks: [fabric], devices: ["mlx5_0:1"],
                          lockMemory: true, env: {UCX_IB_SL: "3"}}
                        """)
                .pod("resourceClaims: [{name: nic, resourceClaimName: nic}]")
                .applyIn(ns);

        JsonNode pod = ns.await("pod/j-w-0", _ -> true);

        JsonNode sidecar = Jobs.sidecar(pod);
        assertThat(sidecar.at("/resources/limits"))
                .isEqualTo(Documents.yaml(
                        "{rdma/hca: '1', hugepages-2Mi: 64Mi, memory: 352Mi}")); // with room for two RDMA ports
        assertThat(sidecar.at("/resources/claims/0/name").asText()).isEqualTo("nic");
        assertThat(sidecar.at("/securityContext/capabilities"))
                .isEqualTo(Documents.yaml("{add: [IPC_LOCK], drop: [ALL]}"));
        assertThat(Jobs.find(sidecar.path("env"), "name", "UCX_IB_SL")
                        .path("value")
                        .asText())
                .isEqualTo("3");
        assertThat(Jobs.find(sidecar.path("env"), "name", "COMMJOB_INTERFACE")
                        .path("value")
                        .asText())
                .isEqualTo("net1");
        assertThat(pod.at("/metadata/annotations/k8s.v1.cni.cncf.io~1networks").asText())
                .isEqualTo("fabric");
        assertThat(pod.at("/spec/containers/0/resources")).isEmpty();
        assertThat(pod.at("/spec/containers/0/securityContext")).isEmpty();
    }

    @Test
    void anAppWithItsOwnTransportKeepsItsDeviceAndNoTransportIsReported(Namespace ns, Cluster cluster) {
        cluster.kubectl(
                        "patch",
                        "node/node3",
                        "--subresource=status",
                        "--type=merge",
                        "--patch",
                        "{\"status\": {\"capacity\": {\"example.com/hca\": \"2\"}}}")
                .output();
        Manifest.of("j", 2, "grep CapEff /proc/self/status; echo tls $UCX_TLS; sleep $((3 * RANK))")
                .spec("stallWarning: 1s, collectiveTimeout: 2s")
                .app("""
                        resources: {limits: {example.com/hca: 1}}, env: [{name: UCX_TLS, value: apps-own}],
                        securityContext: {runAsUser: 0, capabilities: {drop: [ALL], add: [IPC_LOCK]}}
                        """)
                .applyIn(ns);

        JsonNode status = Jobs.await(ns, "j", "Succeeded");
        assertThat(status.path("transport").asText()).isEqualTo("none (no rank attached)");
        assertThat(Jobs.condition(status, "Degraded").path("reason").asText()).isEqualTo("NoRankAttached");
        assertThat(ns.list("events", "--field-selector=reason=Stalled")).isEmpty();
        assertThat(ns.finalLogs("j-w-0")).contains("0000000000004000", "tls apps-own");
        JsonNode pod = ns.get("pod/j-w-0");
        assertThat(pod.at("/spec/containers/0/resources/limits").has("example.com/hca"))
                .isTrue();
        assertThat(Jobs.sidecar(pod).toString()).doesNotContain("example.com/hca", "apps-own", "IPC_LOCK");
    }
}
