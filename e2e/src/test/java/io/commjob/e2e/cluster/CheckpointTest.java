package io.commjob.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.cluster.SharedFolder.LogEntry;
import io.commjob.e2e.harness.Documents;
import io.commjob.e2e.harness.Wait;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** A job is evicted or suspended. The ranks save a checkpoint only once all four of them have had SIGTERM. */
@Execution(CONCURRENT)
class CheckpointTest extends TrainingJobs {
    private static final String NO_RESTARTS = "runPolicy: {backoffLimit: 0}";

    @Test
    void anEvictionCostsNeitherWorkNorARestart() {
        TrainingJob job = job().with(NO_RESTARTS).start();
        RunningPod evicted = job.pod(0);
        RunningPod kept = job.pod(1);

        String path = "/api/v1/namespaces/%s/pods/%s/eviction".formatted(namespace.name(), evicted.name());
        namespace
                .kubectl("create", "--raw", path, "--filename", "-")
                .input(Documents.yaml("{apiVersion: policy/v1, kind: Eviction, metadata: {name: %s}}"
                                .formatted(evicted.name()))
                        .toString())
                .output();

        assertResumesFromItsCheckpoint(job);
        assertThat(job.pod(1).uid()).isEqualTo(kept.uid());
        JsonNode status = job.finish();
        assertThat(status.path("restarts").asInt()).isZero();
        assertThat(status.at("/lastFailure/reason").asText()).isEqualTo("PodDisrupted");
        assertThat(status.at("/lastFailure/message").asText()).contains(evicted.name());
    }

    @Test
    void aSuspensionCostsNeitherWorkNorARestart() {
        TrainingJob job = job().with(NO_RESTARTS).start();

        suspend(true);
        Wait.untilAsserted(() -> assertThat(namespace.podNames()).isEmpty());
        suspend(false);

        assertResumesFromItsCheckpoint(job);
        assertThat(job.finish().path("restarts").asInt()).isZero();
    }

    private void suspend(boolean suspended) {
        String patch = "{\"spec\": {\"runPolicy\": {\"suspend\": " + suspended + "}}}";
        namespace
                .kubectl("patch", "commjob/train", "--type=merge", "--patch", patch)
                .output();
    }

    private static void assertResumesFromItsCheckpoint(TrainingJob job) {
        String step =
                job.folder().await(0, "saved", TrainingJob.ALL_RANKS).getFirst().detail();
        assertThat(Long.parseLong(step)).isPositive();
        assertThat(job.awaitRunning(1)).extracting(LogEntry::detail).containsOnly(step);
        assertThat(job.folder().entries()).extracting(LogEntry::event).doesNotContain("error");
    }
}
