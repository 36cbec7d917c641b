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
            job.coordinator.begin(job.settings, SimulatedJob.ATTEMPT + 1, () -> {});
            for (Pod pod : pods) {
                pod.next(Message.Relay.class);
            }
            Duration taken = Duration.ofNanos(System.nanoTime() - startNs);

            System.out.printf("1,024 sidecars had the next order %d ms after pod 0%n", taken.toMillis());
            assertThat(taken).isLessThan(Duration.ofSeconds(2));
        }
    }

    @Test
    void theExchangeOfMpiAddressesGrowsLinearly() throws Exception {
        exchangeMs(512); // so that the compiler has done its work
        double smallest = exchangeMs(64);
        exchangeMs(128);
        exchangeMs(256);

        assertThat(exchangeMs(512) / smallest).as("8 times the ranks").isLessThan(12);
    }

    /** The best of five exchanges, each in a job of its own. */
    private static double exchangeMs(int pods) throws Exception {
        double best = Double.MAX_VALUE;
        for (int round = 0; round < 5; round++) {
            try (SimulatedJob job = new SimulatedJob(pods)) {
                List<Pod> started = job.startAll();
                long startNs = System.nanoTime();
                SimulatedExchange.run(started);
                best = Math.min(best, (System.nanoTime() - startNs) / 1e6);
            }
        }
        System.out.printf("%,d ranks had exchanged their addresses after %.0f ms%n", 2 * pods, best);
        return best;
    }
}
