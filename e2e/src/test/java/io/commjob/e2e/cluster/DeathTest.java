package io.commjob.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Wait;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** A process of a running job dies. The collective timeout is longer than the test's, so it plays no part. */
@Execution(CONCURRENT)
class DeathTest extends TrainingJobs {
    @Test
    void aKilledRankIsNamedAndAllRestartInPlace() {
        TrainingJob job = job().start();
        List<RunningPod> pods = List.of(job.pod(0), job.pod(1));
        List<RunningPod.PodProcess> sidecars =
                pods.stream().map(RunningPod::sidecar).toList();

        pods.get(1).rank(3).signal("KILL");

        assertThat(job.awaitErrors(0, 1, 2))
                .allSatisfy(error -> assertThat(error).containsIgnoringCase("rank 3"));
        job.awaitRunning(1);
        assertThat(List.of(job.pod(0).sidecar(), job.pod(1).sidecar())).isEqualTo(sidecars);
        assertThat(namespace.podNames())
                .containsExactly(pods.get(0).name(), pods.get(1).name());
        JsonNode status = job.finish();
        assertThat(status.path("restarts").asInt()).isEqualTo(1);
        assertThat(status.path("transport").asText()).isEqualTo("tcp/eth0");
        assertThat(job.awaitCondition("Degraded", "False").path("reason").asText())
                .isEqualTo("AsRequested");
        assertThat(status.at("/lastFailure/exitCode").asInt()).isEqualTo(137);
        assertThat(status.at("/lastFailure/message").asText())
                .contains("rank 3", "SIGKILL", pods.get(1).name());
    }

    @Test
    void anEarlyExitWithCode0IsRetriedAndAFatalExitCodeIsNot() {
        TrainingJob job = job().with("runPolicy: {fatalExitCodes: [7]}").start();

        job.folder().trigger("exit-0-2", "0");

        job.awaitRunning(1);
        JsonNode missing = job.status().path("lastFailure");
        assertThat(missing.path("reason").asText()).isEqualTo("RankMissing");
        assertThat(missing.path("rank").asInt()).isEqualTo(2);

        job.folder().trigger("exit-1-1", "7");

        JsonNode status = namespace.awaitPhase("train", "Failed").path("status");
        assertThat(status.path("attempt").asInt()).isOne();
        assertThat(status.path("message").asText()).contains("rank 1", "train-head-0", "code 7");
        assertThat(status.at("/lastFailure/message").asText()).contains("rank 1", "code 7", TrainingRank.ERROR_MESSAGE);
        Wait.untilAsserted(() -> {
            assertThat(namespace.logs("train-tail-0", "commjob")).containsPattern("allreduce #\\d+ on world");
            assertThat(namespace.jobEvents()).contains("code 7");
            assertThat(namespace.list("pods"))
                    .extracting(pod -> pod.at("/status/phase").asText())
                    .containsExactly("Failed", "Failed");
        });
    }

    /** Under cgroup v1 the kernel kills the rank alone, and under v2 its whole container. */
    @Test
    void anOutOfMemoryKillCostsOneRestart() {
        TrainingJob job = job().start();

        job.folder().trigger("leak-0-3");

        assertThat(job.awaitErrors(0, 1))
                .allSatisfy(error -> assertThat(error).containsAnyOf("rank 3", "train-tail-0"));
        job.awaitRunning(job.folder().awaitLaterAttempt());
        JsonNode status = job.finish();
        assertThat(status.path("restarts").asInt()).isEqualTo(1);
        assertThat(status.at("/lastFailure/pod").asText()).isEqualTo("train-tail-0");
        assertThat(status.at("/lastFailure/exitCode").asInt()).isEqualTo(137);
    }

    @Test
    void aKilledSidecarIsNamedAndItsPodIsKept() {
        TrainingJob job = job().start();
        RunningPod victim = job.pod(1);

        victim.sidecar().signal("KILL");

        assertThat(job.awaitErrors(2, 3)).allSatisfy(error -> assertThat(error).contains("sidecar"));
        assertThat(job.awaitErrors(0, 1)).allSatisfy(error -> assertThat(error).contains(victim.name()));
        job.awaitRunning(1);
        assertThat(job.pod(1).uid()).isEqualTo(victim.uid());
        JsonNode status = job.finish();
        assertThat(status.at("/lastFailure/reason").asText()).isEqualTo("SidecarLost");
        assertThat(status.at("/lastFailure/pod").asText()).isEqualTo(victim.name());
    }

    @Test
    void onlyThePodOfAKilledLauncherIsReplaced() {
        TrainingJob job = job().start();
        RunningPod kept = job.pod(0);
        RunningPod lost = job.pod(1);

        lost.launcher().signal("KILL");

        assertThat(job.awaitErrors(0, 1)).allSatisfy(error -> assertThat(error).contains(lost.name()));
        job.awaitRunning(1);
        RunningPod replacement = job.pod(1);
        assertThat(job.pod(0).uid()).isEqualTo(kept.uid());
        assertThat(replacement.name()).isNotEqualTo(lost.name());
        assertThat(replacement.object().at("/spec/hostname"))
                .isEqualTo(lost.object().at("/spec/hostname"));
        assertThat(job.finish().path("restarts").asInt()).isEqualTo(1);
    }
}
