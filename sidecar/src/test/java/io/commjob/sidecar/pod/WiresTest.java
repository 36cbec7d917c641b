package io.commjob.sidecar.pod;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.engine.api.Lane;
import java.util.List;
import org.junit.jupiter.api.Test;

class WiresTest {
    private final Wires wires = new Wires();

    @Test
    void tcpIsSlowOnlyToAPeerThatNothingElseReaches() {
        wires.update(List.of(
                new Lane(1, "tcp", "eth0", false),
                new Lane(1, "rc_mlx5", "mlx5_0:1", true),
                new Lane(2, "tcp", "eth0", false),
                new Lane(2, "cma", "memory", false),
                new Lane(3, "tcp", "net1", false)));

        assertThat(wires.labels()).containsExactly("cma/memory", "rc_mlx5/mlx5_0:1", "tcp/eth0", "tcp/net1");
        assertThat(wires.slowLabels()).containsExactly("tcp/net1");
    }

    @Test
    void aClosedConnectionIsRememberedAndANewOneReplacesIt() {
        wires.update(List.of(new Lane(1, "tcp", "eth0", false)));
        wires.update(List.of());
        assertThat(wires.labels()).containsExactly("tcp/eth0");

        wires.update(List.of(new Lane(1, "rc_mlx5", "mlx5_0:1", true)));
        assertThat(wires.labels()).containsExactly("rc_mlx5/mlx5_0:1");
        assertThat(wires.slowLabels()).isEmpty();
    }
}
