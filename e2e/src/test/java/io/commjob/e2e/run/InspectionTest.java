package io.commjob.e2e.run;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Documents;
import io.commjob.e2e.harness.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The stall report, status, trace and metrics of a running job. */
@RunsJobs
class InspectionTest {
    @Test
    void aStallIsExplainedEverywhereAndClearsWhenTheRankArrives(@TempDir Path triggers) throws IOException {
        try (ScriptedJob job = withEarlyWarning(triggers, "ready broadcast 3:await=go sum await=stop")) {
            job.awaitReady(0);
            String stall = job.running
                    .awaitOutput("^commjob: stalled: (.* on world .*its last call was broadcast.*)\n")
                    .group(1);
            assertThat(stall)
                    .matches(
                            "allreduce #\\d+ on world has waited \\d+ s for rank 3 \\(" + job.pod(1)
                                    + ", node localhost\\); its last call was broadcast #\\d+ on world; it is at ScriptedRank.java:\\d+ in \\S+await");

            Wait.untilAsserted(() -> assertThat(
                            Command.commjob("status", job.name).output())
                    .contains("Stalled: allreduce #")
                    .containsPattern("\n0 +\\S+-worker-0 +localhost +tcp/lo +allreduce #\\d+ on world +[0-9.]+ s ")
                    .containsPattern("\n3 +\\S+-worker-1 +localhost +tcp/lo +- +- +broadcast #")
                    .containsPattern("STRAGGLER.*\n3 "));

            Path file = triggers.resolve("trace.json");
            Command.commjob("trace", job.name, "-o", file.toString()).output();
            JsonNode trace = Documents.json(Files.readString(file));
            assertThat(trace.at("/otherData/format").asText()).isEqualTo("commjob.io/trace/v1");
            assertThat(calls(trace, 0)).containsExactly("allreduce ok", "broadcast ok", "allreduce pending");
            assertThat(calls(trace, 3)).containsExactly("allreduce ok", "broadcast ok");

            job.trigger("go");
            job.running.awaitOutput("(?s)its last call was broadcast.*commjob: no longer stalled");
            Wait.untilAsserted(
                    () -> assertThat(job.get(1, "/metrics"))
                            .contains("commjob_calls_total{operation=\"allreduce\"} 4.0\n")
                            .contains("commjob_call_errors_total{operation=\"allreduce\"} 0.0\n")
                            .contains("commjob_call_bytes_total{operation=\"allreduce\"} 16016.0\n")
                            .contains("commjob_call_duration_seconds_bucket{operation=\"allreduce\",le=\"+Inf\"} 4\n")
                            .contains("commjob_arena_size_bytes{rank=\"3\"} 4194304.0\n")
                            .containsPattern("commjob_rank_wait_seconds_total\\{rank=\"2\"} [1-9]")
                            .containsPattern(
                                    "commjob_transport_bytes_total\\{device=\"lo\",direction=\"sent\",transport=\"tcp\"} [1-9]"));
            job.stop();
        }
    }

    @Test
    void aDeadlockIsShownAsACycle(@TempDir Path triggers) {
        try (ScriptedJob job = withEarlyWarning(triggers, "ready 0:receive=2 2:receive=3 3:receive=0")) {
            String cycle = job.running
                    .awaitOutput(
                            "^commjob: stalled: .* wait for each other: (.*); rank \\d is at ScriptedRank.java:.*\n")
                    .group(1);

            assertThat(cycle.replaceAll(" \\(.*?\\)", ""))
                    .isIn(
                            "rank 0 -> rank 2 -> rank 3 -> rank 0",
                            "rank 2 -> rank 3 -> rank 0 -> rank 2",
                            "rank 3 -> rank 0 -> rank 2 -> rank 3");
            job.running.signal("TERM");
            job.running.finish();
        }
    }

    private static ScriptedJob withEarlyWarning(Path triggers, String script) {
        // The warning comes at a third of the job's time-out; the ranks then set themselves a longer one.
        return new ScriptedJob(triggers, 2, 2, "--timeout 6s", "timeout=600000 " + script);
    }

    private static List<String> calls(JsonNode trace, int rank) {
        return trace.get("traceEvents")
                .valueStream()
                .filter(event ->
                        event.get("ph").asText().equals("X") && event.get("pid").asInt() == rank + 1)
                .map(event -> event.get("name").asText() + " "
                        + event.at("/args/outcome").asText())
                .toList();
    }
}
