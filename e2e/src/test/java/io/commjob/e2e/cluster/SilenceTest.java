package io.commjob.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import com.fasterxml.jackson.databind.JsonNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** A pod falls silent while its node stays healthy. No connection is closed, so only heartbeats can tell. */
@Execution(CONCURRENT)
class SilenceTest extends TrainingJobs {
    @Test
    void aFrozenCoordinatorIsNamedAndRestarted() {
        TrainingJob job = job().start();
        RunningPod victim = job.pod(0);
        RunningPod.PodProcess frozen = victim.sidecar();

        frozen.signal("STOP");

        assertThat(job.awaitErrors(2, 3)).allSatisfy(error -> assertThat(error).contains(victim.name()));
        assertThat(job.awaitErrors(0, 1)).allSatisfy(error -> assertThat(error).contains("sidecar"));
        job.awaitRunning(1);
        assertThat(frozen.isAlive()).isFalse();
        assertThat(job.pod(0).uid()).isEqualTo(victim.uid());
        JsonNode status = job.finish();
        assertThat(status.path("restarts").asInt()).isEqualTo(1);
        assertThat(status.at("/lastFailure/pod").asText()).isEqualTo(victim.name());
    }

    @Test
    void aCutLinkIsNamedByBothEnds() {
        TrainingJob job = job().with("runPolicy: {backoffLimit: 0}").start();
        RunningPod head = job.pod(0);
        RunningPod tail = job.pod(1);

        tail.dropTrafficWith(head);

        assertThat(job.awaitErrors(0, 1, 2, 3))
                .allSatisfy(error -> assertThat(error).contains(head.name(), tail.name()));
        JsonNode failure = namespace.awaitPhase("train", "Failed").at("/status/lastFailure");
        assertThat(failure.path("reason").asText()).isEqualTo("PodUnreachable");
        assertThat(failure.path("message").asText()).contains(head.name(), tail.name());
    }
}
