package io.commjob.sidecar.pod;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.engine.api.Lane;
import java.util.List;
import org.junit.jupiter.api.Test;

class LaneTableTest {
    private final LaneTable laneTable = new LaneTable();

    @Test
    void tcpIsSlowOnlyToAPeerThatNothingElseReaches() {
        laneTable.update(List.of(
                new Lane(1, "tcp", "eth0", false),
                new Lane(1, "rc_mlx5", "mlx5_0:1", true),
                new Lane(2, "tcp", "eth0", false),
                new Lane(2, "cma", "memory", false),
                new Lane(3, "tcp", "net1", false)));

        assertThat(laneTable.labels()).containsExactly("cma/memory", "rc_mlx5/mlx5_0:1", "tcp/eth0", "tcp/net1");
        assertThat(laneTable.slowLabels()).containsExactly("tcp/net1");
    }

    @Test
    void aClosedConnectionIsRememberedAndANewOneReplacesIt() {
        laneTable.update(List.of(new Lane(1, "tcp", "eth0", false)));
        laneTable.update(List.of());
        assertThat(laneTable.labels()).containsExactly("tcp/eth0");

        laneTable.update(List.of(new Lane(1, "rc_mlx5", "mlx5_0:1", true)));
        assertThat(laneTable.labels()).containsExactly("rc_mlx5/mlx5_0:1");
        assertThat(laneTable.slowLabels()).isEmpty();
    }
}
