package io.commjob.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.OnCluster;
import io.commjob.e2e.harness.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Isolated;

/** A node goes and comes back, and a link between two nodes is cut. */
@OnCluster
@Isolated
@Tag("slow")
class ChangingNodesTest {
    private static final String ONE_POD_FOR_EACH_NODE =
            "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution:"
                    + " [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {commjob.io/job-name: j}}}]}},";
    private static final Pattern STEP = Pattern.compile("attempt (\\d+) of size (\\d+) made step (\\d+)\n");

    @Test
    @Timeout(value = 15, unit = TimeUnit.MINUTES)
    void ddpShrinksGrowsAndEndsWithTheRightWeights(Cluster cluster, Namespace ns, @TempDir Path folder)
            throws IOException {
        Path log = Files.createFile(folder.resolve("log"));
        ns.apply("""
                apiVersion: commjob.io/v1alpha1
                kind: CommJob
                metadata: {name: j}
                spec:
                  sharedMemory: 4Mi
                  runPolicy: {backoffLimit: 0, resizeWaitSeconds: 10, growIntervalSeconds: 1}
                  roles: [{name: w, pods: 3, minPods: 2, template: %s}]
                """.formatted(TorchPods.template("e2e/torch/elastic.py", folder, folder, ONE_POD_FOR_EACH_NODE)));
        awaitSize(log, 3);

        cluster.stop("node3");
        try {
            awaitSize(log, 2);
        } finally {
            cluster.start("node3");
        }
        int lastUnplanned = steps(log).size() - 1;
        awaitSize(log, 3);
        ns.kubectl("scale", "commjob/j", "--replicas=2").output();
        awaitSize(log, 2);
        Files.createFile(folder.resolve("finish"));

        assertThat(ns.awaitPhase("j", "Succeeded").at("/status/restarts").asInt())
                .isZero();
        assertThat(Files.readString(log)).endsWith("has the right weights\n");
        List<Integer> planned = steps(log).stream()
                .skip(lastUnplanned)
                .map(step -> Integer.valueOf(step.group(3)))
                .toList();
        assertThat(planned).doesNotHaveDuplicates().hasSize(planned.getLast() - planned.getFirst() + 1);
    }

    @Test
    void aJobLeavesTheNodeAtTheEndOfACutLink(Cluster cluster, Namespace ns) {
        String roles = Cluster.NODES.stream()
                .map(node -> """
                        {name: %1$s, pods: 1, template: {spec: {containers: [{name: app, image: "%2$s", command: [commjob-example, allreduce]}],
                          affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100,
                            preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%1$s]}]}}]}}}}}
                        """.formatted(node, Cluster.EXAMPLE_IMAGE).replace('\n', ' '))
                .collect(Collectors.joining(", "));
        Wait.untilAsserted(
                () -> assertThat(ns.get("node/node3").at("/spec/taints")).isEmpty());
        String rule = "FORWARD --destination 10.244.2.0/24 --jump DROP";
        cluster.onNode("node3", "sh", "-c", "iptables --insert " + rule).output();
        try {
            ns.apply(
                    "{apiVersion: commjob.io/v1alpha1, kind: CommJob, metadata: {name: j},\n spec: {sharedMemory: 24Mi, nodeCheck: {}, roles: ["
                            + roles + "]}}");
            JsonNode status = ns.awaitPhase("j", "Succeeded").path("status");

            assertThat(status.path("nodes"))
                    .singleElement()
                    .satisfies(node ->
                            assertThat(node.toString()).contains("\"name\":\"node3\"", "\"avoided\":true", "is dead"));
            assertThat(ns.list("pods"))
                    .noneMatch(pod -> pod.at("/spec/nodeName").asText().equals("node3")
                            && !pod.path("metadata").has("deletionTimestamp"));
        } finally {
            cluster.onNode("node3", "sh", "-c", "iptables --delete " + rule).output();
        }
    }

    private static void awaitSize(Path log, int size) {
        Wait.untilAsserted(() ->
                assertThat(steps(log)).last().matches(step -> step.group(2).equals(String.valueOf(size))));
    }

    private static List<MatchResult> steps(Path log) throws IOException {
        return STEP.matcher(Files.readString(log)).results().toList();
    }
}
