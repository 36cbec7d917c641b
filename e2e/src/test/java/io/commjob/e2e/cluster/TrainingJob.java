package io.commjob.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.e2e.cluster.SharedFolder.LogEntry;
import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.Documents;
import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.Repository;
import io.commjob.e2e.harness.Wait;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** A job of two pods with two {@link TrainingRank}s each, which runs until it is told to finish. */
final class TrainingJob {
    static final List<Integer> ALL_RANKS = List.of(0, 1, 2, 3);

    /** Only preferred, so that a replacement can go elsewhere. */
    private static final String AFFINITY = """
            nodeAffinity:
              preferredDuringSchedulingIgnoredDuringExecution:
                - weight: 100
                  preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%s]}]}
            """;

    private final Cluster cluster;
    private final Namespace namespace;
    private final String name;
    private final SharedFolder folder;
    private final ObjectNode manifest;

    TrainingJob(Cluster cluster, Namespace namespace, String name, Path scratch) {
        this.cluster = cluster;
        this.namespace = namespace;
        this.name = name;
        this.folder = SharedFolder.in(scratch);
        this.manifest = (ObjectNode) Documents.yaml("""
                apiVersion: commjob.io/v1alpha1
                kind: CommJob
                metadata: {name: %s}
                spec: {sharedMemory: 32Mi, transport: {rdma: Disabled}}
                """.formatted(name));
        manifest.withArray("/spec/roles").add(role("head")).add(role("tail"));
        on("node1", "node2");
    }

    TrainingJob on(String headNode, String tailNode) {
        podSpec(0).set("affinity", Documents.yaml(AFFINITY.formatted(headNode)));
        podSpec(1).set("affinity", Documents.yaml(AFFINITY.formatted(tailNode)));
        return this;
    }

    /** Sets fields of the spec, given as YAML. */
    TrainingJob with(String fields) {
        manifest.withObject("/spec").setAll((ObjectNode) Documents.yaml(fields));
        return this;
    }

    /** Sets fields of both pods' specs, given as YAML. */
    TrainingJob withPods(String fields) {
        List.of(0, 1).forEach(pod -> podSpec(pod).setAll((ObjectNode) Documents.yaml(fields)));
        return this;
    }

    TrainingJob summing(long bytes) {
        List.of(0, 1)
                .forEach(pod -> podSpec(pod)
                        .withObject("/containers/0")
                        .putArray("args")
                        .add(Long.toString(bytes)));
        return this;
    }

    TrainingJob pausing(Duration betweenSteps) {
        JsonNode env = Documents.yaml(
                "[{name: STEP_MS, value: '" + betweenSteps.toMillis() + "'}, {name: COMMJOB_WARM_UP, value: 'false'}]");
        List.of(0, 1).forEach(pod -> podSpec(pod).withObject("/containers/0").set("env", env));
        return this;
    }

    TrainingJob apply() {
        namespace.apply(manifest.toString());
        return this;
    }

    /** Applies the job, and waits until every rank has made a step. */
    TrainingJob start() {
        apply().awaitRunning(0);
        return this;
    }

    SharedFolder folder() {
        return folder;
    }

    /** The current pod with this index, once it has an address. */
    RunningPod pod(int index) {
        String selector = "--selector=commjob.io/job-name=" + name + ",commjob.io/pod-index=" + index;
        return Wait.forValue(
                "pod " + index + " of " + name,
                Wait.TIMEOUT,
                () -> namespace.list("pods", selector).stream()
                        .filter(pod -> !pod.path("metadata").has("deletionTimestamp"))
                        .map(pod -> new RunningPod(cluster, pod))
                        .filter(pod -> !pod.address().isEmpty())
                        .findFirst());
    }

    JsonNode status() {
        return namespace.get("commjob/" + name).path("status");
    }

    /** Runs {@code kubectl commjob} on this job. kubectl finds the plugin on the PATH. */
    String inspect(String subcommand, String... flags) {
        return cluster.command("kubectl", "commjob", subcommand, name, "--namespace", namespace.name())
                .with(flags)
                .env("PATH", Repository.DIST.resolve("bin") + ":" + System.getenv("PATH"))
                .output();
    }

    /** Waits until the job has a condition of this type and status, and returns it. */
    JsonNode awaitCondition(String type, String status) {
        return condition(
                        namespace.await(
                                "commjob/" + name,
                                job -> condition(job, type, status).isPresent()),
                        type,
                        status)
                .orElseThrow();
    }

    /** Waits until every rank has made a step in the attempt, and the status says so too. */
    List<LogEntry> awaitRunning(int attempt) {
        List<LogEntry> entries = folder.await(attempt, "running", ALL_RANKS);
        assertThat(namespace.awaitPhase(name, "Running").at("/status/attempt").asInt())
                .isEqualTo(attempt);
        return entries;
    }

    /** Waits until a call of each of these ranks has failed in the first attempt, and returns the messages. */
    List<String> awaitErrors(Integer... ranks) {
        return folder.await(0, "error", List.of(ranks)).stream()
                .map(LogEntry::detail)
                .toList();
    }

    /** Lets the ranks exit, and checks that the job succeeds and that no sum was ever wrong. */
    JsonNode finish() {
        folder.trigger("finish");
        JsonNode status = namespace.awaitPhase(name, "Succeeded").path("status");
        assertThat(folder.entries()).extracting(LogEntry::event).doesNotContain("wrong");
        return status;
    }

    private JsonNode role(String role) {
        return Documents.yaml("""
                name: %s
                pods: 1
                ranksPerPod: 2
                template:
                  spec:
                    containers:
                      - name: app
                        image: %s
                        command:
                          - java
                          - --enable-native-access=ALL-UNNAMED
                          - -XX:+UseSerialGC
                          - -XX:TieredStopAtLevel=1
                          - -XX:MaxDirectMemorySize=2g
                          - --class-path=$(COMMJOB_DIR)/java/commjob-client.jar:%3$s
                          - %4$s
                        args: ["1024"]
                        resources: {limits: {memory: 384Mi}}
                        volumeMounts: [{name: shared, mountPath: %3$s}]
                    volumes: [{name: shared, hostPath: {path: "%5$s"}}]
                """.formatted(
                        role, Cluster.EXAMPLE_IMAGE, TrainingRank.FOLDER, TrainingRank.class.getName(), folder.path()));
    }

    private ObjectNode podSpec(int index) {
        return manifest.withObject("/spec/roles/" + index + "/template/spec");
    }

    private static Optional<JsonNode> condition(JsonNode job, String type, String status) {
        return job.at("/status/conditions")
                .valueStream()
                .filter(found -> found.path("type").asText().equals(type)
                        && found.path("status").asText().equals(status))
                .findFirst();
    }
}
