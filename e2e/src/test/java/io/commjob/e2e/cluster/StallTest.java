package io.commjob.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Documents;
import io.commjob.e2e.harness.Repository;
import io.commjob.e2e.harness.Wait;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every sidecar is alive and heard, and a call still does not complete. */
@Execution(CONCURRENT)
class StallTest extends TrainingJobs {
    private static final String IMPATIENT = "{collectiveTimeout: 12s, runPolicy: {backoffLimit: 0}}";

    @Test
    void aLateRankIsShownEverywhereUntilItArrives() {
        TrainingJob job = job().with("stallWarning: 2s").start();
        RunningPod head = job.pod(0);
        RunningPod tail = job.pod(1);
        job.awaitCondition("Stalled", "False");

        job.folder().tell("hold-0-3");

        Wait.untilAsserted(() -> assertThat(
                        job.awaitCondition("Stalled", "True").path("message").asText())
                .matches("allreduce #\\d+ on world has waited \\d+ s for rank 3 \\(pod %s, node %s\\);"
                                .formatted(tail.name(), tail.node())
                        + " its last call was allreduce #\\d+.*"));
        Wait.untilAsserted(() -> assertThat(
                        namespace.kubectl("events", "--for", "commjob/train").output())
                .containsPattern("Warning +Stalled .*for rank 3"));
        Wait.untilAsserted(() -> assertThat(plugin("status", "train"))
                .containsPattern("Stalled: .*for rank 3")
                .containsPattern(
                        "\n0 +%s +%s +tcp/eth0 +allreduce #\\d+ on world +\\d".formatted(head.name(), head.node()))
                .containsPattern("STRAGGLER .*\n3 +%s +%s ".formatted(tail.name(), tail.node())));
        Wait.untilAsserted(() -> assertThat(pendingRanks(Documents.json(plugin("trace", "train", "--output", "-"))))
                .containsExactlyInAnyOrder(0, 1, 2));

        job.folder().withdraw("hold-0-3");

        job.awaitCondition("Stalled", "False");
        assertThat(job.finish().path("attempt").asInt()).isZero();
    }

    @ParameterizedTest(name = "stopped: {0}")
    @ValueSource(booleans = {false, true})
    void aRankThatNeverCallsIsNamedAtTheTimeOut(boolean stopped) {
        TrainingJob job = job().with(IMPATIENT).start();

        if (stopped) {
            job.pod(1).rank(3).signal("STOP");
        } else {
            job.folder().tell("hold-0-3");
        }

        assertThat(job.awaitErrors(0, 1, 2))
                .allSatisfy(error -> assertThat(error).containsIgnoringCase("rank 3"));
        JsonNode failure = namespace.awaitPhase("train", "Failed").at("/status/lastFailure");
        assertThat(failure.path("reason").asText()).isEqualTo("RankMissing");
        assertThat(failure.path("rank").asInt()).isEqualTo(3);
    }

    @Test
    void aBlockedDataPathIsNamedByBothEndsAtTheTimeOut() {
        TrainingJob job = job().with(IMPATIENT).start();
        RunningPod head = job.pod(0);
        RunningPod tail = job.pod(1);

        tail.dropTrafficWith(head, "--protocol", "tcp", "!", "--sport", "7470", "!", "--dport", "7470");

        assertThat(job.awaitErrors(0, 1)).allSatisfy(error -> assertThat(error).contains(tail.name()));
        assertThat(job.awaitErrors(2, 3)).allSatisfy(error -> assertThat(error).contains(head.name()));
        assertThat(namespace.awaitPhase("train", "Failed").at("/status/message").asText())
                .contains(head.name(), tail.name());
    }

    /** Runs {@code kubectl commjob}, which kubectl finds on the PATH. */
    private String plugin(String... arguments) {
        return cluster.command("kubectl", "commjob")
                .with(arguments)
                .with("--namespace", namespace.name())
                .env("PATH", Repository.DIST.resolve("bin") + ":" + System.getenv("PATH"))
                .output();
    }

    private static List<Integer> pendingRanks(JsonNode trace) {
        return trace.path("traceEvents")
                .valueStream()
                .filter(event -> event.at("/args/outcome").asText().equals("pending"))
                .map(event -> event.path("pid").asInt() - 1)
                .toList();
    }
}
