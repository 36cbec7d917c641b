package io.commjob.ucx;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.engine.api.TransportOptions;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class UcxSettingsTest {
    private static final TransportOptions OPTIONS =
            new TransportOptions(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), true, false);
    private static final UcxDevices TCP = new UcxDevices(List.of(), List.of("eth0"), List.of());

    @Test
    void forcesNoProtocolOnRdma() {
        assertThat(UcxSettings.forContext(OPTIONS, TCP, Map.of())).containsKey("RNDV_THRESH");
        assertThat(UcxSettings.forContext(
                        OPTIONS, new UcxDevices(List.of("mlx5_0:1", "mlx5_1:1"), List.of("eth0"), List.of()), Map.of()))
                .containsEntry("NET_DEVICES", "mlx5_0:1,mlx5_1:1,eth0")
                .doesNotContainKeys("RNDV_THRESH", "RNDV_SCHEME", "ZCOPY_THRESH", "RCACHE_ENABLE");
    }

    @Test
    void leavesOutWhatTheUserHasSet() {
        assertThat(UcxSettings.forContext(OPTIONS, TCP, Map.of("UCX_TLS", "all")))
                .doesNotContainKey("TLS");
    }

    @Test
    void takesTheUsersSegmentSizeForBothDirections() {
        assertThat(UcxSettings.forContext(OPTIONS, TCP, Map.of("UCX_TCP_TX_SEG_SIZE", "1m")))
                .containsEntry("TCP_RX_SEG_SIZE", "1m");
        assertThat(UcxSettings.forContext(OPTIONS, TCP, Map.of("UCX_TCP_RX_SEG_SIZE", "64k")))
                .containsEntry("TCP_TX_SEG_SIZE", "64k");
    }
}
