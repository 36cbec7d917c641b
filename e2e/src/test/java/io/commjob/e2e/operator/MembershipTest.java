package io.commjob.e2e.operator;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.OnCluster;
import io.commjob.e2e.harness.Repository;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Jobs whose pods change: by a resize, a spare, a bad node or the order of roles. */
@OnCluster
@Execution(ExecutionMode.CONCURRENT)
class MembershipTest {
    private static final String SAY_PLACE = "echo attempt $COMMJOB_ATTEMPT: rank $RANK of $(WORLD_SIZE); ";
    private static final String RUN_ON = "trap 'echo saved; exit' TERM; while true; do sleep 0.2; done";

    @Test
    void aJobFollowsKubectlScaleAndASpareTakesALostPodsPlace(Namespace ns, Cluster cluster) {
        Manifest.of("j", 1, SAY_PLACE + RUN_ON).role("minPods: 1, spares: 1").applyIn(ns);
        Jobs.await(ns, "j", "Running");
        // The pod that is up first gets the rank, and the other is the spare.
        int member = ns.get("commjob/j").at("/status/membership/members").asInt();
        String first = "j-w-" + member;
        String second = "j-w-" + (1 - member);

        ns.kubectl("scale", "commjob/j", "--replicas=2").output();
        ns.awaitLog(first, "attempt 1: rank 0 of 2");
        assertThat(ns.logs(first)).contains("saved");
        Jobs.awaitStatus(ns, "j", status -> status.at("/roles/0/running").asInt() == 3);
        assertThat(Jobs.awaitAttempt(ns, "j", 1).has("lastFailure")).isFalse();

        ns.kubectl("delete", "pod/" + first, "--wait=false").output();
        ns.awaitLog("j-w-2-a1", "attempt 2: rank 0 of 2");
        ns.awaitLog(second, "attempt 2: rank 1 of 2");
        Jobs.awaitPods(ns, first + "-a2", second, "j-w-2-a1");
        assertThat(commjob(cluster, ns, "status")).containsPattern("\n0 +j-w-2-a1 ");

        commjob(cluster, ns, "scale", "--pods", "1");
        ns.awaitLog("j-w-2-a1", "attempt 3: rank 0 of 1");
        assertThat(Jobs.awaitAttempt(ns, "j", 3).path("restarts").asInt()).isZero();
    }

    @Test
    void aJobLeavesANodeThatFailsItsCheckAndKeepsItsLastFailure(Namespace ns, Cluster cluster) {
        String node =
                "env: [{name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}, {name: COMMJOB_WARM_UP, value: 'false'}]";
        String script = Manifest.ALLREDUCE + " && exit 7";
        Manifest.of("j", 1, script)
                .app(node)
                .pod(prefer("node1"))
                .and(Manifest.of("j", 1, script).role("name: moved").app(node).pod(prefer("node2")))
                .spec("nodeCheck: {command: [sh, -c, 'test $NODE != node2']}")
                .policy("backoffLimit: 0")
                .applyIn(ns);

        JsonNode status = Jobs.await(ns, "j", "Failed");

        assertThat(status.at("/lastFailure/exitCode").asInt()).as("%s", status).isEqualTo(7);
        assertThat(Jobs.find(status.path("nodes"), "name", "node2")
                        .path("avoided")
                        .asBoolean())
                .isTrue();
        Jobs.awaitEvent(ns, "NodeAvoided", "node node2, which has failed its check");
        assertThat(ns.get("pod/j-moved-0-a1").at("/spec/nodeName").asText()).isNotEqualTo("node2");
        ns.kubectl("delete", "pods", "--all").output();
        assertThat(commjob(cluster, ns, "status")).contains("attempt 1: failed", "allreduce #1 on world");
    }

    @Tag("slow")
    @Test
    void aRoleWaitsForAnotherToFinishOrToPassItsProbe(Namespace ns) {
        Manifest.of("j", 1, SAY_PLACE)
                .role("name: prepare")
                .and(Manifest.of("j", 1, RUN_ON)
                        .role("name: server")
                        .app("readinessProbe: {exec: {command: [ls, /commjob/go]}, periodSeconds: 1}"))
                .and(Manifest.of("j", 1, SAY_PLACE)
                        .role("dependsOn: [{name: prepare, status: Complete}, {name: server, status: Ready}]"))
                .spec("successRoles: [w]")
                .applyIn(ns);

        assertThat(Jobs.awaitReason(ns, "j", "WaitingForRole")).isEqualTo("role w waits for role server to be ready");
        assertThat(ns.finalLogs("j-prepare-0")).contains("attempt 0: rank 0 of 1");
        assertThat(ns.logs("j-w-0-a1")).isEmpty();
        Jobs.release(ns, "j-server-0-a1");

        Jobs.await(ns, "j", "Succeeded");
        assertThat(ns.finalLogs("j-w-0-a1")).contains("attempt 1: rank 1 of 2");
        assertThat(ns.finalLogs("j-server-0-a1")).contains("saved");
    }

    @Test
    void whatCannotWorkIsRefusedAtOnce(Namespace ns) {
        Map.of(
                        Manifest.gated("j", 2).role("minPods: 1").spec("scheduling: {gang: Kueue, queue: q}"),
                                "Kueue admits one fixed group",
                        Manifest.gated("j", 3).role("minPods: 2, podStep: 2"), "multiples of podStep",
                        Manifest.gated("j", 2).role("dependsOn: [{name: other, status: Ready}]"),
                                "dependsOn must name other roles",
                        Manifest.gated("j", 2).spec("successRoles: [other]"), "successRoles must name roles")
                .forEach((job, message) ->
                        assertThat(ns.tryApply(job.toString()).err()).contains(message));
        Manifest.gated("fixed", 1).applyIn(ns);
        assertThat(ns.kubectl("scale", "commjob/fixed", "--replicas=2").run().err())
                .contains("minPods can be scaled");
    }

    private static String prefer(String node) {
        return "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100,"
                + " preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [" + node
                + "]}]}}]}}";
    }

    private static String commjob(Cluster cluster, Namespace ns, String... words) {
        return cluster.command(Repository.DIST.resolve("bin/commjob").toString())
                .with(words)
                .with("j", "--namespace", ns.name())
                .output();
    }
}
