package io.commjob.e2e.operator;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.OnCluster;
import io.commjob.e2e.harness.Repository;
import io.commjob.e2e.harness.Wait;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** Invalid jobs, and what the API server or the operator says about them. */
@OnCluster
@Execution(ExecutionMode.CONCURRENT)
class ValidationTest {
    private static Manifest job() {
        return Manifest.gated("j", 1);
    }

    @Test
    void theApiServerRefusesInvalidJobsAndSaysWhatToChange(Namespace ns) {
        Map<Manifest, String> mistakes = Map.ofEntries(
                Map.entry(job().spec("roles: []"), "roles needs at least one role"),
                Map.entry(job().and(job()), "roles must have different names"),
                Map.entry(job().role("pods: 0"), "pods in body should be greater than or equal to 1"),
                Map.entry(job().role("ranksPerPod: 257"), "ranksPerPod in body should be less than or equal to 256"),
                Map.entry(job().role("pods: 257, ranksPerPod: 256"), "at most 65536 ranks"),
                Map.entry(job().role("pods: 8192").and(job().role("name: b")), "at most 8192 pods"),
                Map.entry(job().role("replicas: 2"), "unknown field \"spec.roles[0].replicas\""),
                Map.entry(job().pod("containers: []"), "at least one container"),
                Map.entry(job().role("ranksPerPod: 2").pod("containers: [{name: app, image: x}]"), "needs a command"),
                Map.entry(Manifest.gated("n".repeat(59), 11), "at most 63 characters"),
                Map.entry(Manifest.gated("a.b", 1), "hold no dot"),
                Map.entry(job().spec("collectiveTimeout: half an hour"), "positive duration such as"),
                Map.entry(job().spec("peerTimeout: 0s"), "positive duration such as"),
                Map.entry(job().spec("sharedMemory: 1GB"), "quantity from 1Mi"),
                Map.entry(job().spec("sharedMemory: 256m"), "quantity from 1Mi"),
                Map.entry(job().spec("transport: {resources: {rdma/hca: one}}"), "must be a quantity"),
                Map.entry(job().spec("transport: {env: {LD_PRELOAD: x}}"), "only UCX_* and FI_*"),
                Map.entry(job().spec("scheduling: {gang: Kueue}"), "name a LocalQueue"),
                Map.entry(job().policy("fatalExitCodes: [0]"), "from 1 to 255"));

        mistakes.forEach(
                (manifest, words) -> assertThat(ns.tryApply(manifest.toString()).err())
                        .as("%s", manifest)
                        .contains(words));
        assertThat(ns.list("commjobs")).isEmpty();
    }

    @Test
    void theManualsExamplesAreValid(Namespace ns) {
        for (String page : List.of("docs/commjob.md", "README.md")) {
            String example = Repository.read(page).split("```yaml\n", -1)[1].split("```", -1)[0];
            ns.kubectl("apply", "--dry-run=server", "-f", "-").input(example).output();
        }
    }

    @Test
    void onlyTheRunPolicyChangesWhileRanksRun(Namespace ns) {
        Supplier<Manifest> job =
                () -> Manifest.of("j", 1, Manifest.WAIT_FOR_RELEASE).pod("terminationGracePeriodSeconds: 1");
        // As release 0.1.0 stored it.
        job.get().role("ranksPerPod: 1, launch: PerRank").applyIn(ns);
        Jobs.await(ns, "j", "Running");
        job.get().policy("backoffLimit: 9").applyIn(ns);

        for (Manifest edit : List.of(
                job.get().pod("nodeSelector: {a: b}"),
                job.get().app("image: other"),
                job.get().role("launch: PerPod"),
                job.get().role("sharedMemory: 8Mi"),
                job.get().role("transport: {resources: {cpu: 1}}"),
                job.get().spec("stallWarning: 1m"),
                job.get().spec("sharedMemory: 8Mi"))) {
            assertThat(ns.tryApply(edit.toString()).err()).as("%s", edit).contains("set runPolicy.suspend");
        }
        assertThat(ns.tryApply(job.get().policy("suspend: true").role("pods: 2").toString())
                        .err())
                .contains("pods and ranksPerPod cannot change");

        String smaller = "sharedMemory: 8Mi, transport: {resources: {memory: 150Mi}}";
        job.get().spec(smaller).policy("suspend: true").applyIn(ns);
        assertThat(Jobs.await(ns, "j", "Suspended").has("lastFailure")).isFalse();
        job.get().spec(smaller).applyIn(ns);
        assertThat(Jobs.sidecar(ns.await("pod/j-w-0-a1", _ -> true))
                        .at("/resources/limits/memory")
                        .asText())
                .isEqualTo("214Mi");
    }

    @Test
    void anEditOfAWaitingJobReplacesItsPods(Namespace ns) {
        // Large enough for the operator to cache only a summary.
        String padding = "workingDir: /" + "x".repeat(10_000);
        job().app(padding).applyIn(ns);
        Jobs.awaitPods(ns, "j-w-0");

        job().app(padding).spec("peerTimeout: 20s").applyIn(ns);

        Jobs.awaitPods(ns, "j-w-0-a1");
        assertThat(ns.get("pod/j-w-0-a1").at("/spec/containers/0/workingDir").asText())
                .hasSize(10_001);
    }

    @Test
    void applyingAgainChangesNothing(Namespace ns) {
        job().applyIn(ns);

        assertThat(ns.tryApply(job().toString()).out()).contains("unchanged");
        ns.kubectl("apply", "--server-side", "--field-manager=other", "-f", "-")
                .input(job().toString())
                .output();
    }

    @Test
    void aTypoInAnyTemplateFailsTheJobBeforeItHasAPod(Namespace ns) {
        job().and(job().role("name: second").app("workingdir: /tmp")).applyIn(ns);

        JsonNode status = Jobs.await(ns, "j", "Failed");

        assertThat(status.path("reason").asText()).isEqualTo("InvalidSpec");
        assertThat(status.path("message").asText()).contains("role second", "spec.containers[0].workingdir");
        assertThat(ns.podNames()).isEmpty();
    }

    @Test
    void anUnreadableJobFailsAlone(Namespace ns) {
        Manifest.gated("port", 1).app("ports: [{containerPort: 99999999999}]").applyIn(ns);
        Manifest.gated("env", 1).app("env: {A: b}").applyIn(ns);
        Manifest.gated("mount", 1)
                .app("volumeMounts: [{name: absent, mountPath: /x}]")
                .applyIn(ns);
        String deep = Manifest.gated("deep", 1)
                .pod("nest: HERE")
                .toString()
                .replace("\"HERE\"", "{\"a\":".repeat(3000) + "1" + "}".repeat(3000));
        ns.kubectl("create", "--output=name", "-f", "-").input(deep).output();
        job().applyIn(ns);

        assertThat(Jobs.awaitReason(ns, "port", "InvalidSpec")).contains("containerPort");
        assertThat(Jobs.awaitReason(ns, "env", "InvalidSpec")).contains("env must be a list");
        assertThat(Jobs.awaitReason(ns, "mount", "InvalidSpec")).contains("volumeMounts[0].name");
        Wait.untilAsserted(() -> assertThat(ns.kubectl("get", "commjob/deep", "--output=jsonpath={.status.message}")
                        .output())
                .contains("levels deep"));
        Jobs.awaitPods(ns, "j-w-0");
    }

    @Test
    void aForeignObjectIsNeitherAdoptedNorDeleted(Namespace ns) {
        ns.kubectl("create", "service", "clusterip", "j", "--clusterip=None").output();
        job().applyIn(ns);
        assertThat(Jobs.awaitReason(ns, "j", "NameConflict")).contains("Service named j");
        assertThat(ns.get("service/j").path("metadata").has("ownerReferences")).isFalse();

        String uid = ns.get("commjob/j").at("/metadata/uid").asText();
        ns.apply("""
                apiVersion: v1
                kind: Pod
                metadata:
                  name: j-w-0
                  labels: {commjob.io/job-name: j, commjob.io/job-uid: %s, commjob.io/pod-index: "0"}
                spec: {schedulingGates: [{name: example.com/hold}], containers: [{name: app, image: x}]}
                """.formatted(uid));
        JsonNode foreignPod = ns.get("pod/j-w-0");
        ns.kubectl("delete", "service/j").output();
        Jobs.awaitStatus(ns, "j", status -> status.path("message").asText().contains("Pod named j-w-0"));

        Jobs.patch(ns, "commjob/j", "spec: {runPolicy: {suspend: true}}");
        Jobs.await(ns, "j", "Suspended");
        ns.kubectl("delete", "commjob/j", "--cascade=foreground").output();
        assertThat(ns.get("pod/j-w-0")).isEqualTo(foreignPod);
    }
}
