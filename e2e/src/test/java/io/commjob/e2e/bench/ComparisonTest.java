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
    void judgesUsTurnByTurnAgainstTheBestPeerAndNeverAgainstALimit() {
        add(COMMJOB, CELL, 300, 100, 500);
        add(UCX, CELL, 200, 200, 400);
        add(GLOO, CELL, 50, 900, 900);
        add(SOCKET, CELL, 10, 10, 10);

        assertThat(timings.overBestPeer(COMMJOB, CELL)).contains(new Timings.Ratio(UCX, 1.25, 0.875, 1.375));
        assertThat(Tables.of(timings)).contains("**1.25**", "0.88–1.38", "0.95 missed");
    }

    @Test
    void aSlowFirstStepOfTrainingCountsInFull() {
        Cell training = new Cell("ddp", MIB);
        add(COMMJOB, training, 1000, 100, 100);
        add(GLOO, training, 200, 200, 200);

        assertThat(timings.ratio(COMMJOB, GLOO, training).typical()).isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(strings = {"{\"medianMicros\":5,\"wrong\":1}", "{\"medianMicros\":5}", "{\"wrong\":0}"})
    void refusesATimeWhoseResultIsWrongOrUnchecked(String line) {
        assertThatIOException().isThrownBy(() -> Participant.micros(UCX, CELL, Documents.json(line)));
    }

    private void add(Implementation implementation, Cell cell, double... turns) {
        for (double micros : turns) {
            timings.add(implementation, cell, micros);
        }
    }
}
