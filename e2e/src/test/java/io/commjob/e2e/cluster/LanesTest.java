package io.commjob.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.Wait;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** Which transport and interfaces carry the data, on nodes that have no RDMA device. */
@Execution(CONCURRENT)
class LanesTest extends TrainingJobs {
    private static final long PAYLOAD_BYTES = 16 << 20;

    /** Longer than all that an idle sidecar waits for: UCX's keep-alive, the peer timeout and the release of memory. */
    private static final Duration IDLE_TIME = Duration.ofSeconds(12);

    /** Holds the pod back until the test has changed its network. */
    private static final String GATE = """
            initContainers:
              - name: gate
                image: %s
                command: [sh, -c, "until [ -e /shared/go ]; do sleep 0.2; done"]
                volumeMounts: [{name: shared, mountPath: /shared}]
            """.formatted(Cluster.TEST_IMAGE);

    @Test
    void requiredRdmaFailsTheJobBeforeAnyRankStarts() {
        TrainingJob job = job().with("transport: {rdma: Required}").apply();

        JsonNode status = namespace.awaitPhase("train", "Failed").path("status");

        assertThat(status.path("reason").asText()).isEqualTo("RdmaUnavailable");
        assertThat(status.path("attempt").asInt()).isZero();
        assertThat(status.path("message").asText())
                .containsPattern("train-(head|tail)-0.*node\\d")
                .containsIgnoringCase("no RDMA device");
        assertThat(job.folder().entries()).isEmpty();
    }

    /** {@link AcrossNodesTest} has the same for UCX. */
    @Test
    void preferredRdmaFallsBackToTcpAndSaysSoOnLibfabric() {
        TrainingJob job =
                job().with("transport: {rdma: Preferred, backend: Libfabric}").start();

        JsonNode status = job.finish();

        assertThat(status.path("transport").asText()).startsWith("tcp").endsWith("/eth0");
        assertThat(job.awaitCondition("Degraded", "True").path("message").asText())
                .containsIgnoringCase("no RDMA device");
        Wait.untilAsserted(() -> assertThat(namespace.jobEvents()).containsPattern("Warning +Degraded"));
    }

    @Test
    void twoRailsShareALargeMessage() {
        TrainingJob job = job().summing(PAYLOAD_BYTES)
                .with("transport: {rdma: Disabled, interfaceName: net1, devices: [net1, net2]}")
                .withPods(GATE)
                .apply();
        List<RunningPod> pods = List.of(job.pod(0), job.pod(1));
        pods.get(0).wireTo(pods.get(1), "net1", "192.0.2");
        pods.get(0).wireTo(pods.get(1), "net2", "198.51.100");

        job.folder().trigger("idle");
        job.folder().trigger("go");
        job.folder().await(0, "idling", TrainingJob.ALL_RANKS);

        for (RunningPod pod : pods) {
            assertThat(List.of(pod.bytesSent("net1"), pod.bytesSent("net2")))
                    .as("bytes on the rails of %s", pod.name())
                    .allMatch(bytes -> bytes > PAYLOAD_BYTES * 3 / 10);
            assertThat(pod.bytesSent("eth0")).isLessThan(PAYLOAD_BYTES / 10);
            Wait.untilAsserted(() -> assertThat(namespace.logs(pod.name(), "commjob"))
                    .as("the warm-up runs on loopback, whatever devices the job names")
                    .containsPattern("the warm-up (has ended|was stopped)"));
        }
        job.folder().removeTrigger("idle");
        assertThat(job.finish().path("transport").asText()).isEqualTo("tcp/net1,tcp/net2");
    }

    @Test
    void sidecarsOnOneNodeUseMemoryAndWakeAfterBeingIdle() throws InterruptedException {
        TrainingJob job = job().summing(PAYLOAD_BYTES)
                .with("transport: {rdma: Disabled, sameNodeMemory: true, env: {UCX_KEEPALIVE_INTERVAL: 3s}}")
                .withPods("nodeSelector: {kubernetes.io/hostname: node1}");
        job.folder().trigger("idle");
        job.start().folder().await(0, "idling", TrainingJob.ALL_RANKS);

        Thread.sleep(IDLE_TIME);
        job.folder().removeTrigger("idle");

        job.folder().await(0, "resumed", TrainingJob.ALL_RANKS);
        assertThat(List.of(job.pod(0), job.pod(1)))
                .allSatisfy(pod -> assertThat(pod.bytesSent("eth0")).isLessThan(PAYLOAD_BYTES / 10));
        JsonNode status = job.finish();
        assertThat(status.path("transport").asText()).contains("cma");
        assertThat(status.path("attempt").asInt()).isZero();
    }
}
