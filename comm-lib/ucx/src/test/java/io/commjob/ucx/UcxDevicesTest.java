package io.commjob.ucx;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.engine.api.TransportOptions;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What UCX is told on a made-up node with eight shared RoCE ports. The pod's address is on {@code lo}. */
class UcxDevicesTest {
    private static final InetAddress POD = InetAddress.ofLiteral("127.0.0.1");
    private static final Set<InetAddress> OWN_ADDRESSES =
            Set.of(POD, InetAddress.ofLiteral("192.0.2.7"), InetAddress.ofLiteral("2001:db8::7"));

    @TempDir
    Path root;

    @BeforeEach
    void makePorts() throws IOException {
        for (int number = 0; number < 8; number++) {
            String port = "sys/class/infiniband/mlx5_" + number + "/ports/1/";
            write(port + "state", "4: ACTIVE");
            write(port + "link_layer", "Ethernet");
            write(port + "gids/0", "::ffff:192.0.2.1");
            write(port + "gids/1", number == 0 ? "::ffff:192.0.2.7" : "2001:db8::7");
            write("sys/class/infiniband_verbs/uverbs" + number + "/ibdev", "mlx5_" + number);
            write("dev/infiniband/uverbs" + number, "");
        }
    }

    @Test
    void opensTwoPortsAndSendsFromThePodsOwnGids() {
        assertThat(settings(true, Map.of()))
                .containsEntry("NET_DEVICES", "mlx5_0:1,mlx5_1:1,lo")
                .containsEntry("IB_ROCE_SUBNETS", "192.0.2.7/32,2001:db8:0:0:0:0:0:7/128");
    }

    @Test
    void prefersTheGidOfTheInterfaceThatPeersConnectTo() throws IOException {
        write("sys/class/infiniband/mlx5_0/ports/1/gids/2", "::ffff:127.0.0.1");
        assertThat(settings(true, Map.of("COMMJOB_DEVICES", "mlx5_0:1")))
                .containsEntry("IB_ROCE_SUBNETS", "127.0.0.1/32");
    }

    @Test
    void leavesTheGidToAUserWhoChoosesIt() {
        assertThat(settings(true, Map.of("UCX_IB_GID_INDEX", "3"))).doesNotContainKey("IB_ROCE_SUBNETS");
        assertThat(settings(true, Map.of("UCX_ROCE_SUBNETS", "192.0.2.0/24"))).doesNotContainKey("IB_ROCE_SUBNETS");
    }

    @Test
    void stripesOverEveryNamedPortAndAddsTheInterfaceThatHasThePodsAddress() {
        assertThat(settings(true, Map.of("COMMJOB_DEVICES", "mlx5_3:1,mlx5_5,mlx5_7:1")))
                .containsEntry("NET_DEVICES", "mlx5_3:1,mlx5_5:1,mlx5_7:1,lo")
                .containsEntry("MAX_RNDV_RAILS", "3");
    }

    @Test
    void keepsOnlyTheNamedInterfacesWithoutRdma() {
        assertThat(settings(false, Map.of("COMMJOB_DEVICES", "mlx5_3:1,net2")))
                .containsEntry("NET_DEVICES", "net2,lo")
                .containsEntry("RNDV_THRESH", "100k")
                .doesNotContainKey("IB_ROCE_SUBNETS");
    }

    @Test
    void leavesTheDevicesToTheUsersOwnVariable() {
        assertThat(settings(true, Map.of("COMMJOB_DEVICES", "mlx5_3:1", "UCX_NET_DEVICES", "mlx5_0:1,lo")))
                .doesNotContainKey("NET_DEVICES")
                .containsEntry("IB_ROCE_SUBNETS", "192.0.2.7/32");
    }

    private Map<String, String> settings(boolean rdma, Map<String, String> environment) {
        TransportOptions options = new TransportOptions(new InetSocketAddress(POD, 0), rdma, false);
        return UcxSettings.forContext(
                options, UcxDevices.choose(options, environment, root, OWN_ADDRESSES), environment);
    }

    private void write(String path, String line) throws IOException {
        Files.createDirectories(root.resolve(path).getParent());
        Files.writeString(root.resolve(path), line + "\n");
    }
}
