package io.commjob.e2e.release;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.Documents;
import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.OnCluster;
import io.commjob.e2e.harness.Repository;
import io.commjob.e2e.harness.Wait;
import java.util.List;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Today's operator, CRD and command line with what an earlier release left on the cluster. */
@OnCluster
@NeedsReleases
@Execution(CONCURRENT)
class UpgradeTest {
    private static final String JOB = "commjob/old";
    private static final List<String> PODS = List.of("old-w-0", "old-w-1");

    @ParameterizedTest
    @MethodSource("io.commjob.e2e.release.Release#all")
    void aJobOnTheOldSidecarStallsRestartsAndSucceeds(Release release, Namespace namespace, Cluster cluster) {
        String image = "commjob/release:" + release.version();
        cluster.load("release-" + release.version());
        startWithSidecar(namespace, image);

        namespace.awaitLog(PODS.get(1), "elements are right");
        List<JsonNode> pods = namespace.list("pods");
        assertThat(pods)
                .extracting(pod -> pod.at("/spec/initContainers/0/image").asText())
                .containsExactly(image, image);
        assertStallIsShown(namespace, cluster);

        namespace
                .kubectl("exec", PODS.get(1), "--", "sh", "-c", "touch \"$COMMJOB_DIR/fail\"")
                .output();

        JsonNode status = namespace.awaitPhase("old", "Succeeded").path("status");
        assertThat(status.path("attempt").asInt()).isOne();
        assertThat(status.path("restarts").asInt()).isOne();
        JsonNode failure = status.path("lastFailure");
        assertThat(List.of("reason", "pod", "rank", "exitCode"))
                .extracting(field -> failure.path(field).asText())
                .containsExactly("RankFailed", PODS.get(1), "1", "7");
        assertThat(failure.path("message").asText()).contains("out of data");
        assertThat(uids(namespace.list("pods")))
                .as("the pods after the restart")
                .isEqualTo(uids(pods));
        // The launcher exits only if the old sidecar understands the order to finish.
        for (String pod : PODS) {
            namespace.await(
                    "pod/" + pod, found -> found.at("/status/phase").asText().equals("Succeeded"));
        }
    }

    @ParameterizedTest
    @MethodSource("io.commjob.e2e.release.Release#all")
    void aStoredJobKeepsEveryField(Release release, Namespace namespace) {
        JsonNode stored = Documents.yaml(release.read("commjob.yaml"));

        namespace.apply(stored.toString());

        assertThat(namespace.awaitPhase("stored", "Suspended").get("spec")).isEqualTo(stored.get("spec"));
        String patch = "[{\"op\": \"replace\", \"path\": \"/status\", \"value\": " + stored.get("status") + "}]";
        String patched = namespace
                .kubectl("patch", "commjob/stored", "--subresource=status", "--type=json", "--patch", patch)
                .with("--dry-run=server", "--output=json")
                .output();
        assertThat(Documents.json(patched).get("status")).isEqualTo(stored.get("status"));
    }

    /** In the first attempt, rank 0's second allreduce waits for rank 1, which fails on cue. */
    private static String manifest(String image) {
        return """
                apiVersion: commjob.io/v1alpha1
                kind: CommJob
                metadata: {name: old}
                spec:
                  sharedMemory: 24Mi
                  stallWarning: 1s
                  roles:
                    - name: w
                      pods: 2
                      template:
                        spec:
                          containers:
                            - name: app
                              image: %s
                              command: [sh, -ec]
                              args:
                                - |
                                  commjob-example allreduce
                                  if [ "$COMMJOB_ATTEMPT" != 0 ]; then exit; fi
                                  if [ "$RANK" = 0 ]; then exec commjob-example allreduce; fi
                                  until [ -e "$COMMJOB_DIR/fail" ]; do sleep 0.1; done
                                  echo out of data >&2
                                  exit 7
                """.formatted(image);
    }

    /** A job keeps the sidecar that its status names. A quota holds back the pods while the old one is put there. */
    private static void startWithSidecar(Namespace namespace, String image) {
        namespace.kubectl("create", "quota", "none", "--hard=pods=0").output();
        namespace.apply(manifest(image));
        namespace.await(JOB, job -> job.at("/status/assigned").isObject());
        String patch = """
                {"status": {"observedGeneration": 0, "assigned": {"sidecarImage": "%s", "provisional": null}}}
                """.formatted(image);
        namespace
                .kubectl("patch", JOB, "--subresource=status", "--type=merge", "--patch", patch)
                .output();
        // The operator has read the patch once it has corrected the generation.
        namespace.await(JOB, job -> job.at("/status/observedGeneration").asInt() == 1);
        namespace.kubectl("delete", "quota", "none").output();
    }

    private static void assertStallIsShown(Namespace namespace, Cluster cluster) {
        Wait.untilAsserted(() -> assertThat(commjob(cluster, namespace, "status"))
                .contains("attempt 0: running", "Stalled: allreduce #")
                .containsPattern("\n0 +old-w-0 +node\\d +tcp/eth0 +allreduce #1 on world .* [0-9.]+ s +allreduce #")
                .containsPattern("\n1 +old-w-1 +node\\d +tcp/eth0 +- +- +allreduce #"));

        JsonNode trace = Documents.json(commjob(cluster, namespace, "trace", "--output=-"));
        assertThat(trace.get("traceEvents").valueStream().filter(event -> event.has("dur")))
                .extracting(event -> "%s %s %s"
                        .formatted(
                                event.get("pid"),
                                event.get("name").asText(),
                                event.at("/args/outcome").asText()))
                .containsExactly("1 allreduce ok", "1 allreduce pending", "2 allreduce ok");

        JsonNode job =
                namespace.await(JOB, found -> !condition(found, "Stalled").isEmpty());
        assertThat(condition(job, "Stalled")).contains("allreduce", "rank 1");
        assertThat(condition(job, "Degraded")).contains("RDMA");
        assertThat(job.at("/status/phase").asText()).isEqualTo("Running");
        assertThat(job.at("/status/transport").asText()).isEqualTo("tcp/eth0");
    }

    /** The message of a condition that holds, or an empty text. */
    private static String condition(JsonNode job, String type) {
        return job.at("/status/conditions")
                .valueStream()
                .filter(found -> found.path("type").asText().equals(type)
                        && found.path("status").asText().equals("True"))
                .map(found -> found.path("message").asText())
                .findFirst()
                .orElse("");
    }

    private static String commjob(Cluster cluster, Namespace namespace, String... words) {
        return cluster.command(Repository.DIST.resolve("bin/commjob").toString())
                .with(words)
                .with("old", "--namespace", namespace.name())
                .output();
    }

    private static List<String> uids(List<JsonNode> pods) {
        return pods.stream().map(pod -> pod.at("/metadata/uid").asText()).toList();
    }
}
