package io.commjob.e2e.operator;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.OnCluster;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

@OnCluster
@Isolated
class ChartUpgradeTest {
    @Test
    void anUpgradeAndAnUninstallLeaveJobsAlone(Namespace ns, Cluster cluster) {
        Operator operator = new Operator(cluster);
        Manifest.of("j", 2, "echo attempt $COMMJOB_ATTEMPT; " + Manifest.WAIT_FOR_RELEASE)
                .applyIn(ns);
        Jobs.await(ns, "j", "Running");
        List<String> pods = Jobs.podUids(ns);

        // With two namespaces there are two informers, and neither may drop the pods of the other.
        try (Namespace unlisted = cluster.newNamespace();
                Namespace second = cluster.newNamespace();
                Namespace doomed = cluster.newNamespace()) {
            cluster.command(
                            "sh",
                            "-c",
                            "helm show crds helm/commjob | kubectl apply --server-side --force-conflicts -f -")
                    .output();
            operator.install(
                    "namespaces={" + ns.name() + "," + second.name() + "," + doomed.name() + "}",
                    "operator.replicas=1",
                    "sidecar.tag=next",
                    "sidecar.resources.memory=200Mi",
                    "image.pullSecrets={mirror}");
            // A deleted namespace takes the operator's Role with it.
            doomed.kubectl("delete", "rolebindings", "--all").output();
            operator.killLeader();
            operator.expireLease();
            operator.awaitReady();
            assertThat(operator.log()).contains("namespace " + doomed.name() + " is not served");

            Manifest.of("late", 1, "true").applyIn(second);
            assertThat(Jobs.awaitReason(second, "late", "ImagePullFailed")).contains("commjob/sidecar:next");
            Manifest.gated("unseen", 1).applyIn(unlisted);
            Manifest.gated("new", 1).applyIn(ns);
            Manifest.gated("other", 1).applyIn(second);
            Jobs.awaitPods(second, "late-w-0", "other-w-0");
            JsonNode fresh = ns.await("pod/new-w-0", _ -> true);
            assertThat(Jobs.sidecar(fresh).path("image").asText()).isEqualTo("commjob/sidecar:next");
            assertThat(Jobs.sidecar(fresh).at("/resources/limits/memory").asText())
                    .isEqualTo("280Mi");
            assertThat(fresh.at("/spec/imagePullSecrets/0/name").asText()).isEqualTo("mirror");
            assertThat(Jobs.status(unlisted, "unseen")).isEmpty();
            assertThat(ChartTest.can(unlisted, ChartTest.ACCOUNT, "create", "pods"))
                    .isFalse();
            assertThat(Jobs.status(ns, "j").path("attempt").asInt()).isZero();
            assertThat(Jobs.podUids(ns)).containsAll(pods);

            // A replacement matches the pods that it joins, not the new chart.
            ns.kubectl("delete", "pod/j-w-1", "--wait=false").output();
            Jobs.awaitAttempt(ns, "j", 1);
            JsonNode replacement = ns.get("pod/j-w-1-a1");
            assertThat(replacement.at("/spec/imagePullSecrets")).isEmpty();
            assertThat(Jobs.sidecar(replacement).path("resources"))
                    .isEqualTo(Jobs.sidecar(ns.get("pod/j-w-0")).path("resources"));

            cluster.command("helm", "uninstall", Cluster.RELEASE, "--namespace", Cluster.OPERATOR_NAMESPACE, "--wait")
                    .output();
            Jobs.release(ns, "j-w-0", "j-w-1-a1");
            assertThat(Jobs.status(ns, "j").path("phase").asText()).isEqualTo("Running");

            // A job that never ran takes the image of the chart that replaces the bad one.
            operator.install();
            Jobs.await(second, "late", "Succeeded");
        } finally {
            operator.install();
        }
        assertThat(Jobs.await(ns, "j", "Succeeded").path("attempt").asInt()).isOne();
    }
}
