package io.commjob.e2e.bench;

import static io.commjob.e2e.bench.Cell.MIB;
import static io.commjob.e2e.bench.Implementation.COMMJOB;
import static io.commjob.e2e.bench.Implementation.GLOO;
import static io.commjob.e2e.bench.Implementation.SOCKET;
import static io.commjob.e2e.bench.Implementation.UCX;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.commjob.e2e.harness.Documents;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The arithmetic behind the published ratios. */
class ComparisonTest {
    private static final Cell CELL = new Cell("allreduce", MIB);

    private final Timings timings = new Timings(
            new Workload(new Shape(2, 1), List.of("allreduce"), List.of(MIB), Duration.ZERO, Duration.ZERO),
            List.of(COMMJOB, UCX, GLOO, SOCKET));

    @Test
    void judgesUsByThePeerWithTheLowestMedianAndNeverByALimit() {
        add(COMMJOB, 300, 100, 220);
        add(UCX, 200, 200, 400);
        add(GLOO, 50, 900, 900);
        add(SOCKET, 10, 10, 10);

        assertThat(timings.ratio(COMMJOB, CELL)).contains(new Timings.Ratio(UCX, 1.1, 0.5, 1.5));
        assertThat(Tables.of(timings)).contains("**1.10**", "0.50–1.50", "0.95 missed");
    }

    @ParameterizedTest
    @ValueSource(strings = {"{\"medianMicros\":5,\"wrong\":1}", "{\"medianMicros\":5}", "{\"wrong\":0}"})
    void refusesATimeWhoseResultIsWrongOrUnchecked(String line) {
        assertThatIOException().isThrownBy(() -> Measurement.read(UCX, List.of(CELL), List.of(Documents.json(line))));
    }

    private void add(Implementation implementation, double... rounds) {
        for (double micros : rounds) {
            timings.add(implementation, Map.of(CELL, micros));
        }
    }
}
