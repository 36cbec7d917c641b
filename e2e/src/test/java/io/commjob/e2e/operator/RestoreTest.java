package io.commjob.e2e.operator;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.OnCluster;
import io.commjob.e2e.harness.Wait;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Someone deletes what a job needs, or the job itself. */
@OnCluster
@Execution(ExecutionMode.CONCURRENT)
@Tag("slow")
class RestoreTest {
    @Test
    void deletedObjectsComeBackOrAConditionSaysWhyNot(Namespace ns) {
        Manifest.of("j", 2, Manifest.WAIT_FOR_RELEASE)
                .pod("terminationGracePeriodSeconds: 1")
                .applyIn(ns);
        Jobs.await(ns, "j", "Running");
        ns.kubectl("create", "quota", "q", "--hard=services=0").output();
        ns.await("resourcequota/q", quota -> quota.at("/status/used").has("services"));

        ns.kubectl("delete", "secrets,networkpolicies,services", "--all").output();

        JsonNode status = Jobs.awaitStatus(ns, "j", found -> Jobs.holds(found, "ResourceMissing"));
        assertThat(Jobs.condition(status, "ResourceMissing").path("message").asText())
                .contains("Service j", "quota");
        assertThat(ns.kubectl("get", "cjob").output()).containsPattern("(?s)WARNING.*Running .* ResourceMissing");
        ns.kubectl("delete", "quota", "q").output();
        Wait.untilAsserted(
                () -> assertThat(ns.list("secrets,networkpolicies,services")).hasSize(3));
        status = Jobs.awaitStatus(ns, "j", found -> !found.has("warning"));
        assertThat(status.path("attempt").asInt()).isZero();

        // The pod that stays has the old secret, so it cannot meet a new one.
        ns.kubectl("delete", "pod/j-w-1", "--wait=false").output();
        Jobs.awaitAttempt(ns, "j", 1);
        Jobs.awaitPods(ns, "j-w-0-a1", "j-w-1-a1");
    }

    @Test
    void aJobThatIsAppliedAgainWaitsQuietlyForItsPredecessor(Namespace ns) {
        Manifest job = Manifest.gated("j", 1);
        job.applyIn(ns);
        Jobs.awaitPods(ns, "j-w-0");
        Jobs.patch(ns, "pod/j-w-0", "metadata: {finalizers: [example.com/hold]}");
        try {
            ns.kubectl("delete", "commjob/j").output();
            job.applyIn(ns);

            Jobs.awaitStatus(
                    ns, "j", status -> status.path("message").asText().contains("Pod named j-w-0 of an earlier job"));
        } finally {
            Jobs.patch(ns, "pod/j-w-0", "metadata: {finalizers: null}");
        }
        Jobs.awaitReason(ns, "j", "SchedulingGated");
        assertThat(ns.jobEvents()).doesNotContain("Warning");
    }

    @Test
    void onlyTheOperatorAndTheChartsClientsReachTheHttpPort(Namespace ns) {
        Manifest.gated("j", 1).applyIn(ns);
        Jobs.awaitPods(ns, "j-w-0");

        JsonNode rules = ns.list("networkpolicies").getFirst().at("/spec/ingress");

        assertThat(rules.get(1).path("from").findValuesAsText("kubernetes.io/metadata.name"))
                .containsExactly(Cluster.OPERATOR_NAMESPACE, "monitoring");
        assertThat(rules.at("/1/from/0/podSelector/matchLabels")
                        .path("app.kubernetes.io/instance")
                        .asText())
                .isEqualTo(Cluster.RELEASE);
    }
}
