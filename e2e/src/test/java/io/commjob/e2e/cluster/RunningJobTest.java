package io.commjob.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.OnCluster;
import io.commjob.e2e.harness.Wait;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** What a running job has on its nodes. */
@OnCluster
@Execution(CONCURRENT)
class RunningJobTest {
    private static final String OUR_KINDS = "pods,services,endpointslices,secrets,configmaps,networkpolicies,roles";

    @Test
    void itsSidecarUsesTheAotCacheAndDeletingItLeavesNothing(Namespace namespace, Cluster cluster) {
        namespace.apply(new Example().withScript("echo started; exec sleep 600").manifest());
        Example.PODS.forEach(pod -> namespace.awaitLog(pod, "started"));
        List<JsonNode> pods = namespace.list("pods");

        assertThat(new RunningPod(cluster, pods.getFirst()).sidecar().read("maps"))
                .contains("/lib/sidecar/classes.aot");
        assertThat(pods)
                .allSatisfy(pod -> assertThat(tracesOnItsNode(cluster, pod)).contains("empty-dir", "/cgroup"));

        namespace.kubectl("delete", "commjob", Example.NAME).output();

        assertNothingIsLeft(namespace, cluster, pods);
    }

    static void assertNothingIsLeft(Namespace namespace, Cluster cluster, List<JsonNode> pods) {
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
}
