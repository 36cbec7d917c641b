package io.commjob.e2e.release;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Documents;
import io.commjob.e2e.harness.Prerequisite;
import io.commjob.e2e.harness.Repository;
import io.commjob.e2e.harness.Running;
import io.commjob.e2e.harness.Wait;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The JSON and the metrics of one local job, which goes through the states that have optional fields. */
@ExtendWith(JobSurfaceTest.Condition.class)
class JobSurfaceTest {
    private static final String NAME = "surface-" + ProcessHandle.current().pid();
    private static final int HTTP_TIMEOUT_MS = 60_000;

    /** Rank 1 outlives each attempt until it is told to exit, which holds the job in the state that follows. */
    private static final String SCRIPT = """
            await() { until [ -e "$CUES/$1" ]; do sleep 0.1; done; }
            bench() { commjob bench "$@" --iterations 1 --warmup 1ms --json; }
            if [ "$COMMJOB_ATTEMPT" = 0 ]; then
              bench allreduce --sizes 8 && bench barrier && bench transfer --sizes 8 || exit
            fi
            if [ "$RANK" = 1 ]; then
              trap '' TERM
              touch "$CUES/ready-$COMMJOB_ATTEMPT"
              await "exit-$COMMJOB_ATTEMPT"
              exit
            fi
            await "ready-$COMMJOB_ATTEMPT"
            if [ "$COMMJOB_ATTEMPT" = 0 ]; then
              echo "ports $(cat "$COMMJOB_DIR/ports.json")"
              bench barrier &
              await fail
            fi
            kill -KILL $$
            """;

    private static final List<JsonNode> statuses = new ArrayList<>();
    private static List<JsonNode> results;
    private static JsonNode trace;
    private static String scrape;

    static final class Condition implements ExecutionCondition {
        @Override
        public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
            return Prerequisite.evaluate(context, Command.of("unshare", "--map-root-user", "--mount", "true"));
        }
    }

    @BeforeAll
    static void runTheJob(@TempDir Path cues) throws IOException {
        try (Running job = start(cues)) {
            String ports = job.awaitOutput("^ports (.*)\n").group(1);
            awaitStatus("/status/stall", "/pods/0/ranks/0/waitingFor/0");
            trace = Documents.json(Command.commjob("trace", NAME, "-o", "-").output());
            scrape = scrape(Documents.json(ports).get("http").asInt());

            Files.createFile(cues.resolve("fail"));
            awaitStatus("/status/waitingFor");

            Files.createFile(cues.resolve("exit-0"));
            awaitStatus("/status/cause");

            Files.createFile(cues.resolve("exit-1"));
            results = job.finish().jsonLines();
        }
    }

    @Test
    void statusIsListed() {
        Listing.of("status").check(paths(statuses));
    }

    @Test
    void benchIsListed() {
        Listing.of("bench")
                .check(results.stream()
                        .flatMap(result ->
                                JsonPaths.ofDocument(result.has("scheme") ? "transfer " : "collective ", result)
                                        .stream())
                        .toList());
    }

    @Test
    void traceIsListed() {
        Listing.of("trace").check(paths(List.of(trace)));
    }

    @Test
    void sidecarMetricsAreListed() {
        Listing.of("sidecar-metrics").check(MetricNames.of(scrape));
    }

    /** Other programs open traces. One that was written for the saved trace must find the same in today's. */
    @ParameterizedTest
    @MethodSource("io.commjob.e2e.release.Release#all")
    void traceKeepsTheFormatOfASavedOne(Release release) {
        JsonNode saved = Documents.json(release.read("trace.json"));

        assertThat(trace.at("/otherData/format")).isEqualTo(saved.at("/otherData/format"));
        assertThat(paths(List.of(trace))).containsAll(paths(List.of(saved)));
        assertThat(trace.findValuesAsText("ph")).containsAll(saved.findValuesAsText("ph"));
        assertThat(trace.findValuesAsText("outcome")).containsAll(saved.findValuesAsText("outcome"));
    }

    private static Running start(Path cues) throws IOException {
        Path script = Files.writeString(cues.resolve("rank.sh"), SCRIPT);
        Path mountPoint = Files.createDirectory(cues.resolve("devices"));
        return Command.of(
                        Repository.ROOT
                                .resolve(Release.FOLDER + "/with-rdma-port")
                                .toString(),
                        mountPoint.toString())
                .with(Repository.DIST.resolve("bin/commjob").toString(), "run", "-f", "-", "--max-backoff", "10ms")
                .input(manifest(script))
                .env("CUES", cues.toString())
                .leavingNothing()
                .start();
    }

    private static String manifest(Path script) {
        return """
                apiVersion: commjob.io/v1alpha1
                kind: CommJob
                metadata: {name: %s}
                spec:
                  sharedMemory: 8Mi
                  stallWarning: 1s
                  transport: {rdma: Preferred}
                  runPolicy: {backoffLimit: 1}
                  roles:
                    - name: w
                      pods: 2
                      template:
                        spec:
                          terminationGracePeriodSeconds: 120
                          containers: [{name: app, image: none, command: [sh, "%s"]}]
                """.formatted(NAME, script);
    }

    /** Keeps the first status that has these fields, and for which every pod has answered. */
    private static void awaitStatus(String... pointers) {
        Wait.untilAsserted(() -> {
            JsonNode status =
                    Documents.json(Command.commjob("status", NAME, "--json").output());
            assertThat(pointers)
                    .as("fields of %s", status)
                    .noneMatch(pointer -> status.at(pointer).isMissingNode());
            assertThat(status.path("silent")).isEmpty();
            statuses.add(status);
        });
    }

    private static String scrape(int port) throws IOException {
        URLConnection connection =
                URI.create("http://127.0.0.1:" + port + "/metrics").toURL().openConnection(Proxy.NO_PROXY);
        connection.setConnectTimeout(HTTP_TIMEOUT_MS);
        connection.setReadTimeout(HTTP_TIMEOUT_MS);
        try (InputStream body = connection.getInputStream()) {
            return new String(body.readAllBytes(), UTF_8);
        }
    }

    private static List<String> paths(List<JsonNode> documents) {
        return documents.stream()
                .flatMap(document -> JsonPaths.ofDocument("$", document).stream())
                .toList();
    }
}
