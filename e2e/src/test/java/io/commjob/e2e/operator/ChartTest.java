package io.commjob.e2e.operator;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.OnCluster;
import io.commjob.e2e.harness.Result;
import io.commjob.e2e.harness.Wait;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

@OnCluster
@Isolated
@Tag("waits")
class ChartTest {
    private static final String ACCOUNT = "system:serviceaccount:" + Cluster.OPERATOR_NAMESPACE + ":" + Cluster.RELEASE;

    @Test
    void anUpgradeAndAnUninstallLeaveJobsAlone(Namespace ns, Cluster cluster) {
        Operator operator = new Operator(cluster);
        Manifest.of("j", 2, "echo attempt $COMMJOB_ATTEMPT; " + Manifest.HOLD).applyIn(ns);
        Jobs.await(ns, "j", "Running");
        List<String> pods = Jobs.podUids(ns);

        // With two namespaces there are two informers, and neither may drop the pods of the other.
        try (Namespace unlisted = cluster.newNamespace();
                Namespace second = cluster.newNamespace()) {
            cluster.command(
                            "sh",
                            "-c",
                            "helm show crds helm/commjob | kubectl apply --server-side --force-conflicts -f -")
                    .output();
            operator.install(
                    "namespaces={" + ns.name() + "," + second.name() + "}",
                    "operator.replicas=1",
                    "sidecar.tag=next",
                    "sidecar.resources.memory=200Mi",
                    "image.pullSecrets={mirror}");
            Manifest.gated("unseen", 1).applyIn(unlisted);
            Manifest.gated("new", 1).applyIn(ns);
            Manifest.gated("other", 1).applyIn(second);
            Jobs.awaitPods(second, "other-w-0");
            JsonNode fresh = ns.await("pod/new-w-0", _ -> true);
            assertThat(Jobs.sidecar(fresh).path("image").asText()).isEqualTo("commjob/sidecar:next");
            assertThat(Jobs.sidecar(fresh).at("/resources/limits/memory").asText())
                    .isEqualTo("280Mi");
            assertThat(fresh.at("/spec/imagePullSecrets/0/name").asText()).isEqualTo("mirror");
            assertThat(Jobs.status(unlisted, "unseen")).isEmpty();
            assertThat(can(unlisted, ACCOUNT, "create", "pods")).isFalse();
            assertThat(Jobs.status(ns, "j").path("attempt").asInt()).isZero();
            assertThat(Jobs.podUids(ns)).containsAll(pods);

            // A replacement matches the pods that it joins, not the new chart.
            ns.kubectl("delete", "pod/j-w-1", "--wait=false").output();
            Jobs.awaitAttempt(ns, "j", 1);

            cluster.command("helm", "uninstall", Cluster.RELEASE, "--namespace", Cluster.OPERATOR_NAMESPACE, "--wait")
                    .output();
            Jobs.release(ns, "j-w-0", "j-w-1-a1");
            assertThat(Jobs.status(ns, "j").path("phase").asText()).isEqualTo("Running");
        } finally {
            operator.install();
        }
        assertThat(Jobs.await(ns, "j", "Succeeded").path("attempt").asInt()).isOne();
    }

    @Test
    void theOperatorHasLeastPrivilegeAndUsersGetTheStandardRoles(Namespace ns) {
        assertThat(can(ns, ACCOUNT, "create", "secrets")).isTrue();
        assertThat(can(ns, ACCOUNT, "get", "secrets")).isFalse();
        assertThat(can(ns, ACCOUNT, "list", "secrets")).isFalse();
        assertThat(can(ns, ACCOUNT, "delete", "services")).isFalse();
        assertThat(can(ns, ACCOUNT, "update", "commjobs")).isFalse();

        ns.kubectl("create", "rolebinding", "view", "--clusterrole=view", "--user=viewer")
                .output();
        ns.kubectl("create", "rolebinding", "edit", "--clusterrole=edit", "--user=editor")
                .output();
        Wait.untilAsserted(() -> assertThat(can(ns, "viewer", "list", "commjobs")
                        && can(ns, "editor", "create", "commjobs")
                        && can(ns, "editor", "get", "commjobs"))
                .isTrue());
        assertThat(can(ns, "viewer", "create", "commjobs")).isFalse();
        assertThat(can(ns, "editor", "update", "commjobs", "--subresource=status"))
                .isFalse();
    }

    @Test
    void eachJobAdmitsItsOwnPods(Namespace ns) {
        Manifest.gated("j", 2).applyIn(ns);
        Jobs.awaitPods(ns, "j-w-0", "j-w-1");

        JsonNode policy = ns.list("networkpolicies").getFirst().path("spec");

        assertThat(policy.at("/ingress/0/from/0/podSelector")).isEqualTo(policy.path("podSelector"));
        assertThat(policy.at("/ingress/0/ports")).isEmpty();
        assertThat(ns.list(
                        "pods",
                        "--selector=commjob.io/job-uid="
                                + policy.at("/podSelector/matchLabels/commjob.io~1job-uid")
                                        .asText()))
                .hasSize(2);
    }

    @Test
    void aMistypedValueIsRefused(Cluster cluster) {
        Result result = cluster.command("helm", "template", "helm/commjob", "--set", "operator.replica=3")
                .run();

        assertThat(result.exitCode()).isNotZero();
        assertThat(result.err()).contains("replica");
    }

    private static boolean can(Namespace ns, String user, String... action) {
        String answer = ns.kubectl("auth", "can-i", "--as", user)
                .with(action)
                .run()
                .out()
                .strip();
        assertThat(answer).isIn("yes", "no");
        return answer.equals("yes");
    }
}
