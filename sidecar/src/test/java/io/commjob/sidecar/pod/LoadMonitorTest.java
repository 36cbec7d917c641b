package io.commjob.sidecar.pod;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.engine.api.EngineSnapshot.Load;
import org.junit.jupiter.api.Test;

class LoadMonitorTest {
    private static final long WINDOW_NS = LoadMonitor.WINDOW.toNanos();

    private long throttledNs = 5 * WINDOW_NS;
    private final LoadMonitor monitor = new LoadMonitor(() -> throttledNs, 0);

    @Test
    void judgesEachWindowByItselfAndWarnsOnce() {
        assertThat(monitor.check(new Load(WINDOW_NS / 2, 0, 0), WINDOW_NS / 2)).isEmpty();
        assertThat(monitor.check(new Load(WINDOW_NS / 2, 0, 0), WINDOW_NS)).isEmpty();
        assertThat(monitor.check(new Load(WINDOW_NS * 3 / 2, 0, 0), 2 * WINDOW_NS)
                        .orElseThrow())
                .contains("engine thread was busy for 100%", "transport.resources.cpu");
        assertThat(monitor.check(new Load(WINDOW_NS * 5 / 2, 0, 0), 3 * WINDOW_NS))
                .isEmpty();
    }

    @Test
    void reducersAreSaturatedOnlyIfAllAre() {
        assertThat(monitor.check(new Load(0, 3 * WINDOW_NS, 4), WINDOW_NS)).isEmpty();
        assertThat(monitor.check(new Load(0, 7 * WINDOW_NS, 4), 2 * WINDOW_NS).orElseThrow())
                .contains("reducer threads were busy for 100%");
    }

    @Test
    void throttlingIsNamedBeforeItsEffects() {
        throttledNs += WINDOW_NS / 4;
        assertThat(monitor.check(new Load(WINDOW_NS, 0, 0), WINDOW_NS).orElseThrow())
                .contains("throttled it for 25%");
    }
}
