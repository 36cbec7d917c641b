package io.commjob.e2e.run;

import static io.commjob.e2e.harness.Running.signal;
import static io.commjob.e2e.run.ScriptedJob.words;
import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Repository;
import io.commjob.e2e.harness.Result;
import io.commjob.e2e.harness.Running;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@RunsJobs
class RunTest {
    @Test
    void runsTheExampleAndSaysThatItFellBackToTcp() {
        Result result = Command.commjob("run", "-f", Repository.ROOT + "/examples/allreduce.yaml")
                .run()
                .succeeded();

        assertThat(result.out().lines()).hasSize(4).allMatch(line -> line.endsWith("elements are right"));
        assertThat(result.err()).contains("commjob: transport: tcp/lo\n", "commjob: degraded: ", "fell back to TCP");
    }

    @ParameterizedTest
    @CsvSource({"--transport shm, cma/memory", "--backend libfabric, tcp"})
    void reportsTheTransportThatWasChosen(String flags, String lane, @TempDir Path triggers) {
        try (ScriptedJob job = new ScriptedJob(triggers, 2, 1, flags, "sum sum sum sum sum")) {
            assertThat(job.running.finish().succeeded().err())
                    .containsPattern("transport: .*" + lane)
                    .doesNotContain("degraded");
        }
    }

    @Test
    void aProgramThatNeverAttachesGetsItsVariablesAndItsArgumentsUnchanged() {
        String script = "sleep 2; echo $RANK $LOCAL_RANK $WORLD_SIZE $NODE_RANK $MASTER_ADDR $OMP_NUM_THREADS \"$0\"";
        Result result = Command.commjob()
                .with(words("run --pods 2 --ranks-per-pod 2 --shared-memory 1Mi --timeout 1s -- sh -c"))
                .with(script, "$(RANK) größe; *")
                .run()
                .succeeded();

        assertThat(result.out().lines())
                .containsExactlyInAnyOrder(
                        "0 0 4 0 127.0.0.1 1 $(RANK) größe; *",
                        "1 1 4 0 127.0.0.1 1 $(RANK) größe; *",
                        "2 0 4 1 127.0.0.1 1 $(RANK) größe; *",
                        "3 1 4 1 127.0.0.1 1 $(RANK) größe; *");
        assertThat(result.err()).hasLineCount(1).contains("transport: none", "no rank attached");
    }

    @Test
    void linesStayWholeAndCanCarryTheirRank() {
        String script =
                "for i in $(seq 300); do printf \"a$RANK\"; printf \"b$RANK\\n\"; done; printf \"a${RANK}b$RANK\"";
        String out = Command.commjob()
                .with(words("run --pods 2 --ranks-per-pod 2 --shared-memory 1Mi --prefix -- sh -c"))
                .with(script)
                .output();

        assertThat(out.lines()).hasSize(4 * 301).allMatch(line -> line.matches("\\D*(\\d)\\D* a\\1b\\1"));
    }

    @Test
    void theChildrenOfAPerPodCommandAttachAsItsRanks(@TempDir Path triggers) {
        String script = "for i in 0 1; do RANK=$((NODE_RANK * 2 + i)) \"$@\" & done; wait";
        String out = Command.commjob()
                .with(words("run --pods 2 --ranks-per-pod 2 --shared-memory 4Mi --launch per-pod -- sh -c"))
                .with(script, "sh")
                .with(ScriptedJob.rankCommand(triggers, "ready"))
                .output();

        assertThat(out.lines()).hasSize(4).allMatch(line -> line.contains("is ready"));
    }

    @ParameterizedTest
    @CsvSource({"TERM, 143", "KILL, 137"})
    void nothingOutlivesTheCommand(String signal, int exitCode) {
        try (Running running = Command.commjob()
                .with(words("run --pods 2 --shared-memory 1Mi -- sh -c"))
                .with("setsid sleep 300 & echo started $RANK; sleep 300")
                .start()) {
            running.awaitOutput("started 0");
            running.awaitOutput("started 1");
            running.signal(signal);

            assertThat(running.finish().exitCode()).isEqualTo(exitCode);
        }
    }
}
