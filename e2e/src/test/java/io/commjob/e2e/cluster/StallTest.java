package io.commjob.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Documents;
import io.commjob.e2e.harness.Wait;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** Every sidecar is healthy, and a call still does not complete. */
@Execution(CONCURRENT)
class StallTest extends TrainingJobs {
    @Test
    void aLateRankIsShownEverywhereUntilItArrives() {
        TrainingJob job = job().with("stallWarning: 2s").start();
        RunningPod head = job.pod(0);
        RunningPod tail = job.pod(1);
        job.awaitCondition("Stalled", "False");

        job.folder().trigger("hold-0-3");

        Wait.untilAsserted(() -> assertThat(
                        job.awaitCondition("Stalled", "True").path("message").asText())
                .matches("allreduce #\\d+ on world has waited \\d+ s for rank 3 \\(pod %s, node %s\\);"
                                .formatted(tail.name(), tail.node())
                        + " its last call was allreduce #\\d+.*"));
        Wait.untilAsserted(() -> assertThat(namespace.jobEvents()).containsPattern("Warning +Stalled .*for rank 3"));
        assertThat(namespace.kubectl("get", "cjob").output()).containsPattern("Running .* Stalled");
        Wait.untilAsserted(() -> assertThat(job.inspect("status"))
                .containsPattern("Stalled: .*for rank 3")
                .containsPattern(
                        "\n0 +%s +%s +tcp/eth0 +allreduce #\\d+ on world +\\d".formatted(head.name(), head.node()))
                .containsPattern("STRAGGLER .*\n3 +%s +%s ".formatted(tail.name(), tail.node())));
        Wait.untilAsserted(() -> assertThat(pendingRanks(Documents.json(job.inspect("trace", "--output", "-"))))
                .containsExactlyInAnyOrder(0, 1, 2));

        job.folder().removeTrigger("hold-0-3");

        job.awaitCondition("Stalled", "False");
        assertThat(job.finish().path("attempt").asInt()).isZero();
    }

    private static List<Integer> pendingRanks(JsonNode trace) {
        return trace.path("traceEvents")
                .valueStream()
                .filter(event -> event.at("/args/outcome").asText().equals("pending"))
                .map(event -> event.path("pid").asInt() - 1)
                .toList();
    }
}
