package io.commjob.sidecar.rendezvous;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class HeartbeatMonitorTest {
    private static final Duration PEER_TIMEOUT = Duration.ofSeconds(10);

    private final HeartbeatMonitor monitor = new HeartbeatMonitor();

    /** A frozen sidecar's own ranks wait for {@code expiry}, so they must hear no later than the other pods' ranks. */
    @Test
    void aSilentPeerExpiresInTimeToTellTheRanksWithinThePeerTimeout() {
        Duration silence = HeartbeatMonitor.interval(PEER_TIMEOUT).multipliedBy(ticksUntilExpiry());

        assertThat(silence).isEqualTo(HeartbeatMonitor.expiry(PEER_TIMEOUT)).hasSeconds(9);
    }

    @Test
    void anyMessageStartsTheCountAgain() {
        int ticks = ticksUntilExpiry();
        assertThat(monitor.isSuspect()).isTrue();

        monitor.reset();

        assertThat(monitor.isSuspect()).isFalse();
        assertThat(ticksUntilExpiry()).isEqualTo(ticks);
    }

    private int ticksUntilExpiry() {
        int ticks = 1;
        while (!monitor.expiresOnTick()) {
            ticks++;
        }
        return ticks;
    }
}
