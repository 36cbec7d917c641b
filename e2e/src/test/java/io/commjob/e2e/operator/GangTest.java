package io.commjob.e2e.operator;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Documents;
import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.OnCluster;
import io.commjob.e2e.harness.Wait;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/**
 * Neither scheduler runs here. These tests check what the operator gives them, and simulate them with scheduling gates.
 */
@OnCluster
@Execution(ExecutionMode.CONCURRENT)
class GangTest {
    private static final String KUEUE = "kueue.x-k8s.io/";

    @Test
    void kueueGetsOnePodGroupAndItsQuotaBack(Namespace ns) {
        Manifest.gated("j", 2)
                .app("args: [exit 1]")
                .policy("backoffLimit: 0")
                .metadata("labels: {" + KUEUE + "queue-name: team}")
                .applyIn(ns);
        Jobs.awaitPods(ns, "j-w-0", "j-w-1");
        Jobs.awaitReason(ns, "j", "SchedulingGated");
        String group = ns.get("pod/j-w-0")
                .at("/metadata/labels")
                .path(KUEUE + "pod-group-name")
                .asText();
        String members = "--selector=" + KUEUE + "queue-name=team," + KUEUE + "pod-group-name=" + group;

        // Kueue preempts by deleting pods, and holds each by a finalizer until it has a replacement in the same group.
        Jobs.patch(ns, "pod/j-w-1", "metadata: {finalizers: [" + KUEUE + "managed]}");
        try {
            ns.kubectl("delete", "pod/j-w-1", "--wait=false").output();
            Jobs.awaitPods(ns, "j-w-0", "j-w-1", "j-w-1-a1");
        } finally {
            Jobs.patch(ns, "pod/j-w-1", "metadata: {finalizers: null}");
        }
        Jobs.awaitPods(ns, "j-w-0", "j-w-1-a1");
        assertThat(ns.list("pods", members))
                .hasSize(2)
                .allSatisfy(pod -> assertThat(pod.at("/metadata/annotations")
                                .path(KUEUE + "pod-group-total-count")
                                .asText())
                        .isEqualTo("2"));

        ns.podNames().forEach(pod -> Jobs.patch(ns, "pod/" + pod, "spec: {schedulingGates: null}"));
        assertThat(Jobs.await(ns, "j", "Failed").path("reason").asText()).isEqualTo("RankFailed");
        ns.await(
                "pod/j-w-0",
                pod -> pod.at("/metadata/annotations")
                        .path(KUEUE + "retriable-in-group")
                        .asText()
                        .equals("false"));
    }

    @Test
    void kueueCanPlaceRanksInOrderAndLetsADeletedJobGo(Namespace ns) {
        Manifest.gated("j", 1)
                .and(Manifest.gated("j", 2).role("name: b").pod("hostNetwork: true"))
                .metadata("labels: {" + KUEUE + "queue-name: team, " + KUEUE + "priority-class: high}")
                .applyIn(ns);
        JsonNode metadata = ns.await("pod/j-b-1", _ -> true).path("metadata");
        assertThat(metadata.path("labels").path(KUEUE + "pod-group-pod-index").asText())
                .isEqualTo("2");
        assertThat(metadata.path("labels").path(KUEUE + "priority-class").asText())
                .isEqualTo("high");
        assertThat(metadata.path("annotations").path(KUEUE + "pod-index-offset").asText())
                .isEqualTo("1");
        assertThat(metadata.path("annotations").path(KUEUE + "role-hash").asText())
                .isEqualTo("b");

        Jobs.patch(ns, "pod/j-b-1", "metadata: {finalizers: [" + KUEUE + "managed]}");
        try {
            ns.kubectl("delete", "commjob/j").output();
            ns.await(
                    "pod/j-b-1",
                    pod -> pod.at("/metadata/annotations")
                            .path(KUEUE + "retriable-in-group")
                            .asText()
                            .equals("false"));
        } finally {
            Jobs.patch(ns, "pod/j-b-1", "metadata: {finalizers: null}");
        }
    }

    @Test
    void underKueueAPodIsReplacedOnlyOnceItHasEnded(Namespace ns) {
        Manifest.of("j", 1, "trap '' TERM; echo ready; " + Manifest.WAIT_FOR_RELEASE)
                .pod("terminationGracePeriodSeconds: 100")
                .spec("scheduling: {gang: Kueue, queue: team}")
                .applyIn(ns);
        ns.awaitLog("j-w-0", "ready");
        Jobs.patch(ns, "pod/j-w-0", "metadata: {finalizers: [" + KUEUE + "managed]}");
        try {
            ns.kubectl("delete", "pod/j-w-0", "--wait=false").output();
            Jobs.awaitEvent(ns, "PodDisrupted", "restarting as attempt 1");
            assertThat(ns.podNames()).containsExactly("j-w-0");

            Jobs.release(ns, "j-w-0");
            Jobs.awaitPods(ns, "j-w-0", "j-w-0-a1");
            assertThat(ns.get("pod/j-w-0").at("/status/phase").asText())
                    .as("Kueue would keep a success")
                    .isEqualTo("Failed");
        } finally {
            Jobs.patch(ns, "pod/j-w-0", "metadata: {finalizers: null}");
        }
    }

    @Test
    void volcanoGetsAPodGroupOnceItIsInstalled(Namespace ns) {
        Manifest.of("j", 3, "true")
                .spec("scheduling: {gang: Volcano, queue: research}")
                .app("resources: {limits: {example.com/gpu: 2}, requests: {cpu: 1}}")
                .applyIn(ns);
        assertThat(Jobs.awaitReason(ns, "j", "AdmissionRefused")).contains("does not serve podgroups");
        assertThat(ns.podNames()).isEmpty();

        ns.apply("""
                apiVersion: apiextensions.k8s.io/v1
                kind: CustomResourceDefinition
                metadata: {name: podgroups.scheduling.volcano.sh}
                spec:
                  group: scheduling.volcano.sh
                  scope: Namespaced
                  names: {kind: PodGroup, plural: podgroups}
                  versions:
                    - name: v1beta1
                      served: true
                      storage: true
                      schema:
                        openAPIV3Schema:
                          type: object
                          properties:
                            spec:
                              type: object
                              properties: {minMember: {type: integer}, queue: {type: string}, minResources: {type: object, additionalProperties: {type: string}}}
                """);
        Jobs.awaitPods(ns, "j-w-0", "j-w-1", "j-w-2");

        JsonNode group = ns.list("podgroups").getFirst();
        assertThat(group.path("spec"))
                .isEqualTo(
                        Documents.yaml(
                                "{minMember: 3, queue: research, minResources: {cpu: '3.3', example.com/gpu: '6', memory: '855638016'}}"));
        assertThat(group.at("/metadata/ownerReferences/0/name").asText()).isEqualTo("j");
        assertThat(ns.list("pods")).allSatisfy(pod -> {
            assertThat(pod.at("/spec/schedulerName").asText()).isEqualTo("volcano");
            assertThat(pod.at("/metadata/annotations/scheduling.k8s.io~1group-name"))
                    .isEqualTo(group.at("/metadata/name"));
        });

        Jobs.patch(ns, "commjob/j", "spec: {runPolicy: {suspend: true}}");
        Wait.untilAsserted(() -> assertThat(ns.list("podgroups")).isEmpty());
    }
}
