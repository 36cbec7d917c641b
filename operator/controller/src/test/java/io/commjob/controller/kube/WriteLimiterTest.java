package io.commjob.controller.kube;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class WriteLimiterTest {
    private static final long SECOND_NS = 1_000_000_000;

    private static List<Long> waitsMs(WriteLimiter limiter, long nowNs) {
        return Stream.generate(() -> Math.max(0, limiter.reserve(nowNs) - nowNs) / 1_000_000)
                .limit(5)
                .toList();
    }

    @Test
    void allowsOneBurstAndThenTheRateEvenAfterALongIdleTime() {
        WriteLimiter limiter = new WriteLimiter(10, 3);
        long nowNs = System.nanoTime();

        assertThat(waitsMs(limiter, nowNs)).containsExactly(0L, 0L, 0L, 100L, 200L);
        assertThat(waitsMs(limiter, nowNs + 3600 * SECOND_NS)).containsExactly(0L, 0L, 0L, 100L, 200L);
    }
}
