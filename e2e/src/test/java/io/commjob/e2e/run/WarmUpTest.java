package io.commjob.e2e.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Mpi;
import io.commjob.e2e.harness.Result;
import io.commjob.e2e.harness.Running;
import io.commjob.e2e.harness.Wait;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The sidecar's warm-up, which the other suites turn off. Its effect on speed is for {@link CostBenchmark}. */
@RunsJobs
class WarmUpTest {
    @ParameterizedTest
    @ValueSource(strings = {"ucx", "libfabric"})
    void endsByItselfAndLeavesNoTrace(String backend, @TempDir Path triggers) {
        try (ScriptedJob job = job(triggers, "true", "--backend " + backend, "await=go ready await=stop")) {
            job.running.awaitOutput("(?s)the warm-up has ended.*the warm-up has ended");
            job.trigger("go");
            job.awaitReady(0);
            Wait.untilAsserted(() -> assertThat(job.get(0, "/metrics").lines())
                    .filteredOn(line -> line.startsWith("commjob_calls_total"))
                    .containsExactly("commjob_calls_total{operation=\"allreduce\"} 1.0"));
            assertThat(Processes.read(Path.of("/proc/" + job.sidecar(0) + "/maps")))
                    .contains("/attempt-0/")
                    .doesNotContain("/warm/");
            job.stop();
        }
    }

    @Test
    void aRealCallStopsIt(@TempDir Path triggers) {
        // Interpreted, it would take minutes.
        Command slow = Command.commjob().env("COMMJOB_WARM_UP", "true").env("JDK_JAVA_OPTIONS", "-Xint");
        try (ScriptedJob job = new ScriptedJob(slow, triggers, 1, 2, "", "ready await=stop")) {
            job.running.awaitOutput("the warm-up was stopped");
            job.stop();
        }
    }

    @Test
    void anMpiJobThatKeepsItsOwnCollectivesStopsIt() {
        // Interpreted, it would take minutes. The ranks wait after their program, so the job's end does not stop it.
        Command job = Command.commjob("run", "-v", "--ranks-per-pod", "2", "--", "sh", "-c", "\"$0\" && sleep 600")
                .with(Mpi.OPEN_MPI_4.program("world.c"))
                .env("COMMJOB_WARM_UP", "true")
                .env("JDK_JAVA_OPTIONS", "-Xint");
        try (Running running = job.start()) {
            running.awaitOutput("the warm-up was stopped");
            assertThat(running.err()).doesNotContain("has failed", "has succeeded");
        }
    }

    @Test
    void canBeTurnedOff(@TempDir Path triggers) {
        try (ScriptedJob job = job(triggers, "false", "", "ready await=stop")) {
            job.awaitReady(0);
            assertThat(job.stop().err()).contains("attempt 0 is running").doesNotContain("warm-up");
        }
    }

    @Test
    void aValueThatIsNeitherTrueNorFalseIsRefused() {
        Result result = Command.commjob("run", "--", "true")
                .env("COMMJOB_WARM_UP", "maybe")
                .run();
        assertThat(result.err()).contains("COMMJOB_WARM_UP is \"maybe\", not true or false");
    }

    private static ScriptedJob job(Path triggers, String warmUp, String flags, String script) {
        return new ScriptedJob(Command.commjob().env("COMMJOB_WARM_UP", warmUp), triggers, 2, 1, flags, script);
    }
}
