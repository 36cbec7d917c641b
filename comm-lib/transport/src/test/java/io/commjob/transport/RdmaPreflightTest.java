package io.commjob.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.channel.ChannelFiles;
import io.commjob.engine.api.MemoryBudget;
import io.commjob.transport.RdmaPreflight.Problem;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The rules, on a copy of sysfs's layout. The Soft-RoCE tests meet the same faults on a real device. */
class RdmaPreflightTest {
    private static final long MIB = 1 << 20;
    private static final String GID = "fe80:0000:0000:0000:0202:c9ff:fe00:0001";
    private static final String NO_GID = "0000:0000:0000:0000:0000:0000:0000:0000";
    private static final String OWN_GID = "0000:0000:0000:0000:0000:ffff:c000:0207";
    private static final String FOREIGN_GID = "0000:0000:0000:0000:0000:ffff:c000:0201";
    private static final Set<InetAddress> OWN_ADDRESSES =
            Set.of(InetAddress.ofLiteral("192.0.2.7"), InetAddress.ofLiteral(GID));

    @TempDir
    Path root;

    @Test
    void listsOnlyThePortsThatWork() throws IOException {
        device(0, "1: DOWN", GID);
        device(1, "4: ACTIVE", GID);
        device(2, "4: ACTIVE", NO_GID);
        RdmaPreflight result = check(Map.of(), Long.MAX_VALUE);
        assertThat(result.ports()).containsExactly("mlx5_1:1");
        assertThat(result.problem()).isEmpty();
    }

    @Test
    void tellsANodeWithoutDevicesFromAPodThatWasGivenNone() throws IOException {
        assertThat(problem().finding()).isEqualTo("there is no RDMA device");
        device(0, "4: ACTIVE", GID);
        Files.delete(root.resolve("dev/infiniband/uverbs0"));
        assertThat(problem().finding()).startsWith("the node has mlx5_0");
        assertThat(problem().remedy()).contains("transport.resources");
    }

    @Test
    void namesAPortThatIsDown() throws IOException {
        device(0, "2: INIT", GID);
        assertThat(problem().finding()).isEqualTo("port mlx5_0:1 is INIT");
    }

    @Test
    void namesAPortWithoutAGid() throws IOException {
        device(0, "4: ACTIVE", NO_GID);
        assertThat(problem().finding()).isEqualTo("there is no GID in this network namespace for mlx5_0:1");
    }

    @Test
    void countsLockedMemoryOnceForEachDevice() throws IOException {
        device(0, "4: ACTIVE", GID);
        device(1, "4: ACTIVE", GID);
        assertThat(problem().finding()).isEqualTo("it needs 592 MiB of locked memory and the limit is 8 MiB");
    }

    @Test
    void countsEverythingThatTheEngineRegisters() {
        assertThat(RdmaPreflight.registeredBytes(8, 256 * MIB))
                .isEqualTo(8 * (256 * MIB + ChannelFiles.STAGING_BYTES) + MemoryBudget.totalBytes(8));
    }

    @Test
    void opensAndCountsOnlyTheTwoFastestOfEightPorts() throws IOException {
        eightDevices();
        assertThat(ports(Map.of())).containsExactly("mlx5_0:1", "mlx5_1:1");
        write("sys/class/infiniband/mlx5_0/ports/1/rate", "25 Gb/sec (1X EDR)");
        write("sys/class/infiniband/mlx5_1/ports/1/rate", "2.5 Gb/sec (1X SDR)");
        write("sys/class/infiniband/mlx5_5/ports/1/rate", "200 Gb/sec (4X HDR)");
        assertThat(ports(Map.of())).containsExactly("mlx5_5:1", "mlx5_0:1");
        assertThat(problem().finding()).startsWith("it needs 592 MiB");
    }

    @Test
    void opensThePortsOrTheRailsThatTheUserAsksFor() throws IOException {
        eightDevices();
        String three = "mlx5_2:1,mlx5_4,mlx5_6:1,net1";
        assertThat(ports(Map.of("COMMJOB_DEVICES", three))).containsExactly("mlx5_2:1", "mlx5_4:1", "mlx5_6:1");
        assertThat(ports(Map.of("COMMJOB_DEVICES", three, "UCX_MAX_RNDV_RAILS", "1")))
                .containsExactly("mlx5_2:1");
        assertThat(ports(Map.of("UCX_MAX_RNDV_RAILS", "4"))).hasSize(4);
        assertThat(ports(Map.of("COMMJOB_DEVICES", three, "UCX_NET_DEVICES", "mlx5_7:1,eth0")))
                .containsExactly("mlx5_7:1");
        assertThat(ports(Map.of("UCX_NET_DEVICES", "all"))).hasSize(8);
        assertThat(ports(Map.of("UCX_NET_DEVICES", "mlx5_[0-7]:1"))).hasSize(8);
    }

    @Test
    void judgesOnlyThePortsThatTheJobNames() throws IOException {
        device(0, "4: ACTIVE", GID);
        device(1, "1: DOWN", GID);
        assertThat(check(Map.of("COMMJOB_DEVICES", "mlx5_1:1"), Long.MAX_VALUE).problem())
                .map(Problem::finding)
                .hasValue("port mlx5_1:1 is DOWN");
        assertThat(check(Map.of("COMMJOB_DEVICES", "mlx4_0:1"), Long.MAX_VALUE).problem())
                .map(Problem::finding)
                .hasValue("the job names the devices mlx4_0:1, and the RDMA ports are mlx5_0:1, mlx5_1:1");
    }

    @Test
    void takesNoRoceGidOfAnotherNetworkNamespace() throws IOException {
        roceDevice(0, FOREIGN_GID);
        assertThat(problem().finding()).isEqualTo("there is no GID in this network namespace for mlx5_0:1");
        write("sys/class/infiniband/mlx5_0/ports/1/gids/5", OWN_GID);
        assertThat(ports(Map.of())).containsExactly("mlx5_0:1");
    }

    @Test
    void expectsNoAddressInTheGidOfAnIwarpPort() throws IOException {
        roceDevice(0, "0002:c900:0001:0000:0000:0000:0000:0000");
        write("sys/class/infiniband/mlx5_0/node_type", "4: RNIC");
        assertThat(ports(Map.of())).containsExactly("mlx5_0:1");
    }

    @Test
    void prefersARocePortThatWasGivenAnAddress() throws IOException {
        roceDevice(0, GID);
        roceDevice(1, OWN_GID);
        assertThat(ports(Map.of("UCX_MAX_RNDV_RAILS", "1"))).containsExactly("mlx5_1:1");
    }

    @Test
    void acceptsIpcLockOnlyOutsideAUserNamespace() throws IOException {
        device(0, "4: ACTIVE", GID);
        write("proc/self/status", "CapEff:\t0000000000004000");
        write("proc/self/uid_map", "         0     100000      65536");
        assertThat(problem().finding()).contains("locked memory");
        write("proc/self/uid_map", "         0          0 4294967295");
        assertThat(check(Map.of(), 8 * MIB).problem()).isEmpty();
    }

    private Problem problem() {
        return check(Map.of(), 8 * MIB).problem().orElseThrow();
    }

    private List<String> ports(Map<String, String> environment) {
        return check(environment, Long.MAX_VALUE).ports();
    }

    private RdmaPreflight check(Map<String, String> environment, long limit) {
        return RdmaPreflight.check(root, OWN_ADDRESSES, PortSelection.forUcx(environment), 256 * MIB, limit);
    }

    private void eightDevices() throws IOException {
        for (int number = 0; number < 8; number++) {
            device(number, "4: ACTIVE", GID);
        }
    }

    private void roceDevice(int number, String gid) throws IOException {
        device(number, "4: ACTIVE", gid);
        write("sys/class/infiniband/mlx5_" + number + "/ports/1/link_layer", "Ethernet");
    }

    private void device(int number, String state, String gid) throws IOException {
        write("sys/class/infiniband/mlx5_" + number + "/ports/1/state", state);
        write("sys/class/infiniband/mlx5_" + number + "/ports/1/gids/0", gid);
        write("sys/class/infiniband_verbs/uverbs" + number + "/ibdev", "mlx5_" + number);
        write("dev/infiniband/uverbs" + number, "");
    }

    private void write(String path, String line) throws IOException {
        Files.createDirectories(root.resolve(path).getParent());
        Files.writeString(root.resolve(path), line + "\n");
    }
}
