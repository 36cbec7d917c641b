package io.commjob.e2e.operator;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.OnCluster;
import io.commjob.e2e.harness.Result;
import io.commjob.e2e.harness.Wait;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

@OnCluster
@Execution(ExecutionMode.CONCURRENT)
class ChartTest {
    static final String ACCOUNT = "system:serviceaccount:" + Cluster.OPERATOR_NAMESPACE + ":" + Cluster.RELEASE;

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

    static boolean can(Namespace ns, String user, String... action) {
        String answer = ns.kubectl("auth", "can-i", "--as", user)
                .with(action)
                .run()
                .out()
                .strip();
        assertThat(answer).isIn("yes", "no");
        return answer.equals("yes");
    }
}
