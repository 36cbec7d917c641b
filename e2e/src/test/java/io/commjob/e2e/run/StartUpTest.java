package io.commjob.e2e.run;

import static io.commjob.e2e.harness.Running.signal;
import static io.commjob.e2e.run.ScriptedJob.words;
import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Result;
import io.commjob.e2e.harness.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Every process is watched also before the ranks run, and between attempts. */
@RunsJobs
class StartUpTest {
    @Test
    void aSidecarThatFreezesAsItStartsIsReplaced(@TempDir Path triggers) {
        try (ScriptedJob job = new ScriptedJob(triggers, 2, 1, "--backoff-limit 1", "ready loop")) {
            long frozen = Wait.forValue("a sidecar", Wait.TIMEOUT, () -> job.child(1, ScriptedJob.SIDECAR_INDEX));
            signal("STOP", frozen);

            job.running.awaitOutput("^rank 1 of attempt . is ready");
            assertThat(job.sidecar(1)).isNotEqualTo(frozen);
            job.stop();
        }
    }

    @Test
    void aLauncherThatFreezesBeforeARestartIsNamedAndReplaced(@TempDir Path triggers) {
        try (ScriptedJob job = new ScriptedJob(triggers, 2, 1, "--backoff-limit 2", "ready loop")) {
            job.awaitReady(0);
            signal("STOP", job.launcher(1));
            signal("KILL", job.rank(0, 0));

            job.running.awaitOutput("^commjob: waiting: .*index 1");
            job.running.awaitOutput(
                    "^commjob: attempt 1 failed: the launcher of " + job.pod(1) + " .* does not answer");
            job.awaitReady(2);
            job.stop();
        }
    }

    @Test
    void aLauncherThatCannotStartLeavesNothing(@TempDir Path folder) throws IOException {
        Path manifest = Files.writeString(folder.resolve("job.yaml"), """
                apiVersion: commjob.io/v1alpha1
                kind: CommJob
                metadata: {name: j}
                spec: {sharedMemory: 1Mi, roles: [{name: w, pods: 1, template: {spec: {containers: [{name: a, command: [echo, %s]}]}}}]}
                """.formatted("x".repeat(200_000)));

        Result result = Command.commjob("run", "-f", manifest.toString()).run();

        assertThat(result.exitCode()).isNotZero();
        assertThat(result.err()).contains("Argument list too long");
    }

    @Test
    void aPeerTimeoutThatNoSidecarCouldMeetIsRaised() {
        Result result = Command.commjob()
                .with(words("run --shared-memory 1Mi --peer-timeout 1ms -- no-such-program"))
                .run();

        assertThat(result.err()).contains("the peer timeout is raised to 1 s");
    }

    @Test
    void aJobThatHasEndedIsNotLookedForOnAClusterThatIsNotThere() {
        for (String command : List.of("status", "trace")) {
            Result result = Command.commjob(command, "ended")
                    .env("KUBECONFIG", "/dev/null")
                    .env("PATH", "/nowhere")
                    .run();

            assertThat(result.err())
                    .contains("no job named ended runs on this machine")
                    .doesNotContain("kubectl");
        }
    }

    @Test
    void aStallThatEndsInATimeOutIsNotSaidToHaveCleared(@TempDir Path triggers) {
        try (ScriptedJob job =
                new ScriptedJob(triggers, 2, 1, "--timeout 9s", "ready 1:await=never slow-exit=4000 receive=1")) {
            job.failure();

            assertThat(job.running.err()).contains("commjob: stalled: ").doesNotContain("no longer stalled");
        }
    }
}
