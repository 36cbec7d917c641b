package io.commjob.engine.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CpuLimitTest {
    @TempDir
    Path root;

    @Test
    void theLimitIsTheLeastOfTheCgroupsAbove() throws IOException {
        assertThat(CpuLimit.cores(root)).isEqualTo(CpuLimit.NONE);
        write("proc/self/cgroup", "0::/pod/sidecar\n");
        write("sys/fs/cgroup/pod/sidecar/cpu.max", "max 100000\n");
        assertThat(CpuLimit.cores(root)).isEqualTo(CpuLimit.NONE);
        write("sys/fs/cgroup/pod/cpu.max", "50000 100000\n");
        assertThat(CpuLimit.cores(root)).isEqualTo(0.5);
        write("sys/fs/cgroup/pod/sidecar/cpu.stat", "nr_throttled 0\nthrottled_usec 0\n");
        write("sys/fs/cgroup/pod/cpu.stat", "nr_throttled 2\nthrottled_usec 7\n");
        assertThat(CpuLimit.throttledNs(root)).isEqualTo(7000);
    }

    @Test
    void aContainerOnCgroupV1SeesItsOwnGroupAsTheRoot() throws IOException {
        write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/kubepods/pod/sidecar\n");
        write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
        write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
        assertThat(CpuLimit.cores(root)).isEqualTo(CpuLimit.NONE);
        write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "25000\n");
        assertThat(CpuLimit.cores(root)).isEqualTo(0.25);
        write("sys/fs/cgroup/cpu/cpu.stat", "nr_throttled 2\nthrottled_time 7\n");
        assertThat(CpuLimit.throttledNs(root)).isEqualTo(7);
    }

    private void write(String path, String text) throws IOException {
        Files.createDirectories(root.resolve(path).getParent());
        Files.writeString(root.resolve(path), text);
    }
}
