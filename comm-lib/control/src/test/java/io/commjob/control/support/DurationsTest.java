package io.commjob.control.support;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.Random;
import org.junit.jupiter.api.Test;

class DurationsTest {
    @Test
    void agreesWithTheJdk() {
        Random random = new Random(1);
        for (int i = 0; i < 1000; i++) {
            Duration duration = Duration.ofSeconds(random.nextLong(1L << i % 40), random.nextInt(1_000_000_000));
            int number = random.nextInt(1, 1000);

            assertThat(Durations.multiply(duration, number)).isEqualTo(duration.multipliedBy(number));
            assertThat(Durations.divide(duration, number)).isEqualTo(duration.dividedBy(number));
        }
    }
}
