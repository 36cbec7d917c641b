package io.commjob.cli.run;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class LivenessHistoryTest {
    private static final Duration IDLE = Duration.ZERO;
    private static final Duration BUSY = Duration.ofMillis(50);

    private final LivenessHistory history = new LivenessHistory();

    @Test
    void twoFailuresInARowWithoutCpuTimeMeanFrozen() {
        addFailures(1, IDLE);
        history.add(true, IDLE);
        addFailures(1, IDLE);
        assertThat(history.frozen()).isFalse();

        addFailures(1, IDLE);
        assertThat(history.frozen()).isTrue();
    }

    @Test
    void aSidecarThatUsesCpuTimeMayFailManyProbesButNotAll() {
        addFailures(29, BUSY);
        history.add(true, BUSY);
        addFailures(29, BUSY);
        assertThat(history.frozen()).isFalse();

        addFailures(1, BUSY);
        assertThat(history.frozen()).isTrue();
    }

    private void addFailures(int count, Duration cpuTime) {
        for (int i = 0; i < count; i++) {
            history.add(false, cpuTime);
        }
    }
}
