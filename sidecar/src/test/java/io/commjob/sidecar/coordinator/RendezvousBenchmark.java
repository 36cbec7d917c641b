package io.commjob.sidecar.coordinator;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.control.protocol.Message;
import io.commjob.control.status.AttemptStatus.State;
import io.commjob.sidecar.coordinator.SimulatedJob.Pod;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** {@code make bench-rendezvous}. All pods share this JVM, so it also reads every copy of the roster. */
class RendezvousBenchmark {
    @Test
    void aThousandSidecarsJoinWithinTenSeconds() throws Exception {
        try (SimulatedJob job = new SimulatedJob(1024)) {
            long startNs = System.nanoTime();
            List<Pod> pods = job.startAll();
            Duration taken = Duration.ofNanos(System.nanoTime() - startNs);
            System.out.printf(
                    "1,024 sidecars had proved the secret and read the roster after %d ms%n", taken.toMillis());

            pods.forEach(pod -> pod.send(new Message.Done()));
            job.awaitStatus(status -> status.state() == State.SUCCEEDED);
            assertThat(taken).isLessThan(Duration.ofSeconds(10));
        }
    }
}
