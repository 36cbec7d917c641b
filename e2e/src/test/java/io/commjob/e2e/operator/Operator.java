package io.commjob.e2e.operator;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.Wait;

/** The installed operator. */
final class Operator {
    private final Cluster cluster;
    private final Namespace namespace;

    Operator(Cluster cluster) {
        this.cluster = cluster;
        this.namespace = cluster.namespace(Cluster.OPERATOR_NAMESPACE);
    }

    /** The running pod that holds the lease. */
    JsonNode leader() {
        return Wait.forValue(
                "a leader",
                Wait.TIMEOUT,
                () -> namespace
                        .find("lease/" + Cluster.RELEASE)
                        .map(lease -> lease.at("/spec/holderIdentity").asText())
                        .filter(holder -> !holder.isEmpty())
                        .flatMap(holder -> namespace.find("pod/" + holder))
                        .filter(pod -> !pod.get("metadata").has("deletionTimestamp")
                                && pod.at("/status/containerStatuses/0/state").has("running")));
    }

    String log() {
        return namespace.logs(leader().at("/metadata/name").asText());
    }

    String metrics() {
        return namespace.httpGet(leader().at("/metadata/name").asText(), 8080, "/metrics");
    }

    /** Sends the leader SIGKILL and removes its pod, so that the kubelet's back-off does not slow the next kill. */
    void killLeader() {
        JsonNode pod = leader();
        containerd(pod, "tasks", "kill", "--signal", "KILL", containerId(pod));
        namespace
                .kubectl("delete", "pod", pod.at("/metadata/name").asText(), "--force")
                .output();
    }

    /** Lets a standby lead now, and not when the dead leader's lease runs out. */
    void expireLease() {
        namespace.kubectl("delete", "lease", Cluster.RELEASE).output();
    }

    /** A file under /proc of the leader's process. */
    String proc(String file) {
        JsonNode pod = leader();
        String task = containerd(pod, "tasks", "list")
                .lines()
                .filter(line -> line.startsWith(containerId(pod)))
                .findFirst()
                .orElseThrow();
        return cluster.onNode(
                        pod.at("/spec/nodeName").asText(), "cat", "/proc/" + task.split("\\s+", -1)[1] + "/" + file)
                .output();
    }

    /** Installs or upgrades the release with the chart's defaults and these settings, and waits for its new leader. */
    void install(String... settings) {
        Command helm = cluster.command(
                "helm",
                "upgrade",
                "--install",
                Cluster.RELEASE,
                "helm/commjob",
                "--namespace",
                namespace.name(),
                "--reset-values",
                "--set-string",
                "operator.nodeSelector.steady=yes");
        for (String setting : settings) {
            helm = helm.with("--set", setting);
        }
        helm.output();
        awaitReady();
    }

    void awaitReady() {
        namespace
                .kubectl("rollout", "status", "deployment/" + Cluster.RELEASE, "--timeout=110s")
                .output();
        leader();
    }

    private String containerd(JsonNode pod, String... words) {
        return cluster.onNode(pod.at("/spec/nodeName").asText(), "ctr", "--namespace", "k8s.io")
                .with(words)
                .output();
    }

    private static String containerId(JsonNode pod) {
        return pod.at("/status/containerStatuses/0/containerID").asText().replace("containerd://", "");
    }
}
