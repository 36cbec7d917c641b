package io.commjob.e2e.run;

import static io.commjob.e2e.harness.Running.signal;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Faults that only a timeout can detect, and healthy jobs that must not be mistaken for them. */
@RunsJobs
class SilenceTest {
    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void aFrozenSidecarIsNamed(int pod, @TempDir Path triggers) {
        try (ScriptedJob job = new ScriptedJob(triggers, 2, 1, "--peer-timeout 6s", "delay-sigterm ready loop")) {
            job.awaitReady(0);
            signal("STOP", job.sidecar(pod));

            assertThat(job.failure()).matches("(?s)(the sidecar of )?" + job.pod(pod) + " .*frozen.*");
            assertThat(job.awaitError(0, 1 - pod).group(2)).contains(job.pod(pod));
            assertThat(job.awaitError(0, pod).group(2)).contains("sidecar");
        }
    }

    @Test
    void aRankThatNeverCallsIsNamedAtTheTimeOut(@TempDir Path triggers) {
        try (ScriptedJob job = new ScriptedJob(
                triggers, 2, 2, "", "!3:delay-sigterm ready broadcast timeout=2000 3:await=never sum")) {
            assertThat(job.failure())
                    .startsWith("rank 3 (" + job.pod(1))
                    .contains("timed out", "last call was broadcast");
            for (int rank = 0; rank < 3; rank++) {
                assertThat(job.awaitError(0, rank).group(2)).containsIgnoringCase("rank 3");
            }
        }
    }

    @Test
    void aStoppedRankIsNamedAtTheTimeOut(@TempDir Path triggers) {
        try (ScriptedJob job = new ScriptedJob(triggers, 2, 2, "", "delay-sigterm ready timeout=4000 loop")) {
            job.awaitReady(0);
            signal("STOP", job.rank(0, 1));

            assertThat(job.failure()).startsWith("rank 1 (" + job.pod(0)).contains("timed out");
            for (int rank : List.of(0, 2, 3)) {
                assertThat(job.awaitError(0, rank).group(2)).containsIgnoringCase("rank 1");
            }
        }
    }

    @Test
    void aPauseOfFiveSecondsKillsNothing(@TempDir Path triggers) throws InterruptedException {
        try (ScriptedJob job = new ScriptedJob(triggers, 2, 1, "", "ready loop")) {
            job.awaitReady(0);
            for (long paused : List.of(job.sidecar(0), job.sidecar(1))) {
                signal("STOP", paused);
                Thread.sleep(Duration.ofSeconds(5));
                signal("CONT", paused);
            }

            assertThat(job.stop().err()).doesNotContain("failed");
        }
    }

    @Test
    void ranksThatKeepEveryCoreBusyForLongerThanThePeerTimeOutKillNothing(@TempDir Path triggers) {
        try (ScriptedJob job = new ScriptedJob(triggers, 2, 1, "--peer-timeout 4s", "ready 1:spin=5000 sum")) {
            job.running.finish().succeeded();
        }
    }
}
