package io.commjob.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.transport.RdmaPreflight.Problem;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The rules, on a copy of sysfs's layout. The Soft-RoCE tests meet the same faults on a real device. */
class RdmaPreflightTest {
    private static final long MIB = 1 << 20;
    private static final String GID = "fe80:0000:0000:0000:0202:c9ff:fe00:0001";
    private static final String NO_GID = "0000:0000:0000:0000:0000:0000:0000:0000";

    @TempDir
    Path root;

    @Test
    void listsOnlyThePortsThatWork() throws IOException {
        device(0, "1: DOWN", GID);
        device(1, "4: ACTIVE", GID);
        device(2, "4: ACTIVE", NO_GID);
        RdmaPreflight result = RdmaPreflight.check(root, 256 * MIB, Long.MAX_VALUE);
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
        assertThat(problem().finding()).isEqualTo("it needs 640 MiB of locked memory and the limit is 8 MiB");
    }

    @Test
    void acceptsIpcLockOnlyOutsideAUserNamespace() throws IOException {
        device(0, "4: ACTIVE", GID);
        write("proc/self/status", "CapEff:\t0000000000004000");
        write("proc/self/uid_map", "         0     100000      65536");
        assertThat(problem().finding()).contains("locked memory");
        write("proc/self/uid_map", "         0          0 4294967295");
        assertThat(RdmaPreflight.check(root, 256 * MIB, 8 * MIB).problem()).isEmpty();
    }

    private Problem problem() {
        return RdmaPreflight.check(root, 256 * MIB, 8 * MIB).problem().orElseThrow();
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
