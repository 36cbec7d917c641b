package io.commjob.e2e.run;

import static io.commjob.e2e.harness.Running.signal;
import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Result;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@RunsJobs
class RestartTest {
    @Test
    void aFailedAttemptRestartsInTheSamePodsUntilTheLimit(@TempDir Path triggers) {
        try (ScriptedJob job = new ScriptedJob(triggers, 2, 1, "--backoff-limit 1", "ready await=go-on loop")) {
            job.awaitReady(0);
            List<Long> pods = List.of(job.sidecar(0), job.launcher(0), job.sidecar(1), job.launcher(1));
            signal("KILL", job.rank(0, 1));
            job.awaitReady(1);

            assertThat(List.of(job.sidecar(0), job.launcher(0), job.sidecar(1), job.launcher(1)))
                    .isEqualTo(pods);
            assertThat(ProcessHandle.of(job.rank(0, 0))).isEmpty();
            assertThat(job.get(0, "/metrics"))
                    .contains("commjob_calls_total{operation=\"allreduce\"} 2.0\n", "commjob_attempt 1.0\n");

            job.trigger("exit-1-0", "3");
            job.trigger("go-on");
            assertThat(job.failure()).startsWith("rank 0 (").contains("exited with code 3");
            assertThat(job.running.err()).contains("attempt 0 failed: rank 1 (").doesNotContain("attempt 2");
        }
    }

    @Test
    void onlyALostPodIsReplaced(@TempDir Path triggers) {
        try (ScriptedJob job = new ScriptedJob(triggers, 2, 1, "--backoff-limit 1", "ready loop")) {
            job.awaitReady(0);
            long kept = job.sidecar(1);
            long lost = job.sidecar(0);
            signal("KILL", job.launcher(0));
            job.awaitReady(1);

            assertThat(job.sidecar(1)).isEqualTo(kept);
            assertThat(job.sidecar(0)).isNotEqualTo(lost);
            assertThat(job.stop().err()).containsPattern("attempt 0 failed: .*" + job.pod(0));
        }
    }

    @Test
    void aFatalExitCodeIsNotRetried() {
        String manifest = """
            apiVersion: commjob.io/v1alpha1
            kind: CommJob
            metadata: {name: fatal}
            spec:
              sharedMemory: 1Mi
              runPolicy: {backoffLimit: 5, fatalExitCodes: [42]}
              roles:
                - name: worker
                  pods: 1
                  template:
                    spec:
                      containers:
                        - {name: app, image: none, command: [sh, -c, 'echo $COMMJOB_ATTEMPT; exit $((41 + COMMJOB_ATTEMPT))']}
            """;
        Result result = Command.commjob("run", "-f", "-").input(manifest).run();

        assertThat(result.out()).isEqualTo("0\n1\n");
        assertThat(result.exitCode()).isEqualTo(42);
    }

    /** An eviction sends SIGTERM to one pod's launcher, and a suspension orders all pods to finish. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void allRanksGetSigtermWhileCollectivesStillWork(boolean evicted, @TempDir Path triggers) {
        try (ScriptedJob job = new ScriptedJob(triggers, 2, 2, "", "checkpoint")) {
            job.awaitReady(0);
            signal("TERM", evicted ? job.launcher(1) : job.running.handle().pid());
            Result result = job.running.finish();

            assertThat(result.out().lines().filter(line -> line.endsWith("has saved a checkpoint")))
                    .as("%s", result)
                    .hasSize(4);
            assertThat(result.exitCode()).isNotZero();
        }
    }
}
