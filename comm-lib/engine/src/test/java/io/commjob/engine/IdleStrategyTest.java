package io.commjob.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class IdleStrategyTest {
    @ParameterizedTest
    @CsvSource({"Infinity,500,1", "2,500,1", "1,500,0.25", "0.2,500,0.05", "Infinity,100000,0.01", "Infinity,1500,0.333"
    })
    void pollsOnlyBrieflyAndWithinItsLimit(double cores, int gapMicros, double expectedShare) {
        IdleStrategy strategy = new IdleStrategy(cores, 0);
        int micros = 1_000_000;
        int polled = 0;
        boolean awake = true;
        for (int now = 0; now < micros; now++) {
            if (now % gapMicros == 0) {
                strategy.onWork(1000L * now);
                awake = true;
            }
            awake = awake && strategy.keepsPolling(1000L * now);
            polled += awake ? 1 : 0;
        }
        assertThat((double) polled / micros).isCloseTo(expectedShare, within(0.01));
    }
}
