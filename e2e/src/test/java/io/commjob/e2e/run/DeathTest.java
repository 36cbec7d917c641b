package io.commjob.e2e.run;

import static io.commjob.e2e.harness.Running.signal;
import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Result;
import io.commjob.e2e.harness.Wait;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The job's timeouts are longer than the test's, so a test passes only if the death itself is noticed. */
@RunsJobs
class DeathTest {
    private static final String LONG_TIMEOUTS = "--timeout 10m --peer-timeout 5m";

    @Test
    void aKilledRankIsNamedToAllOthers(@TempDir Path triggers) {
        try (ScriptedJob job = new ScriptedJob(triggers, 2, 2, LONG_TIMEOUTS, "delay-sigterm ready loop")) {
            job.awaitReady(0);
            signal("KILL", job.rank(0, 2));

            assertThat(job.failure()).startsWith("rank 2 (" + job.pod(1)).contains("was killed by SIGKILL");
            for (int rank : List.of(0, 1, 3)) {
                assertThat(job.awaitError(0, rank).group(2)).containsIgnoringCase("rank 2");
            }
        }
    }

    @Test
    void theFirstFailureIsReportedWithItsCodeAndItsLastLines(@TempDir Path triggers) {
        try (ScriptedJob job =
                new ScriptedJob(triggers, 2, 2, LONG_TIMEOUTS, "ready 3:say=disk 3:say=full 3:exit=7 sum")) {
            Result result = job.running.finish();

            assertThat(result.exitCode()).isEqualTo(7);
            assertThat(job.failure()).startsWith("rank 3 (").contains("exited with code 7", "\n    disk\n    full");
            assertThat(result.err()
                            .lines()
                            .filter(line -> line.startsWith(job.name + "-worker-1 | "))
                            .collect(Collectors.joining("\n")))
                    .containsPattern("the last calls of rank 3:\n.* allreduce #\\d+ on world, 8 bytes: ok");
        }
    }

    @Test
    void aRankThatExitsWithZeroWhileOthersWaitIsBlamed(@TempDir Path triggers) {
        try (ScriptedJob job = new ScriptedJob(triggers, 2, 2, LONG_TIMEOUTS, "!1:delay-sigterm ready !1:sum")) {
            assertThat(job.failure()).startsWith("rank 1 (" + job.pod(0)).contains("left others waiting");
            for (int rank : List.of(0, 2, 3)) {
                assertThat(job.awaitError(0, rank).group(2)).containsIgnoringCase("rank 1");
            }
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 2})
    void aKilledSidecarIsNamed(int pod, @TempDir Path triggers) {
        try (ScriptedJob job = new ScriptedJob(triggers, 3, 1, LONG_TIMEOUTS, "delay-sigterm ready loop")) {
            job.awaitReady(0);
            signal("KILL", job.sidecar(pod));

            assertThat(job.failure())
                    .startsWith("the sidecar of " + job.pod(pod))
                    .contains("died");
            for (int rank = 0; rank < 3; rank++) {
                assertThat(job.awaitError(0, rank).group(2)).contains(rank == pod ? "sidecar" : job.pod(pod));
            }
        }
    }

    @Test
    void ranksThatFinishEarlyDoNotDisturbTheOthersEvenInTheCoordinatorsPod(@TempDir Path triggers) {
        try (ScriptedJob job = new ScriptedJob(triggers, 3, 1, "", "ready 0:exit=0 await=go 1:send=2 2:receive=1")) {
            job.awaitReady(0);
            Wait.untilAsserted(() -> assertThat(job.get(0, "/ranks")).contains("exited with code 0"));
            job.trigger("go");

            job.running.finish().succeeded();
        }
    }
}
