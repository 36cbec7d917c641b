package io.commjob.sidecar.coordinator;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.control.protocol.Message;
import io.commjob.control.settings.Order;
import io.commjob.control.settings.Relay;
import io.commjob.control.status.AttemptStatus.State;
import io.commjob.sidecar.coordinator.SimulatedJob.Pod;
import java.time.Duration;
import java.util.List;
import java.util.Set;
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

    @Test
    void aThousandSidecarsHaveTheirOrderWithinTwoSeconds() throws Exception {
        try (SimulatedJob job = new SimulatedJob(1024)) {
            List<Pod> pods = job.startAll();
            long startNs = System.nanoTime();
            job.coordinator.relay(new Relay(new Order.Run(SimulatedJob.ATTEMPT + 1, "10.0.0.1", 7), Set.of()));
            job.coordinator.begin(SimulatedJob.ATTEMPT + 1, () -> {});
            for (Pod pod : pods) {
                pod.next(Message.Relay.class);
            }
            Duration taken = Duration.ofNanos(System.nanoTime() - startNs);

            System.out.printf("1,024 sidecars had the next order %d ms after pod 0%n", taken.toMillis());
            assertThat(taken).isLessThan(Duration.ofSeconds(2));
        }
    }
}
