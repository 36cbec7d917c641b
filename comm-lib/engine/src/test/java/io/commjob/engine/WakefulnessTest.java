package io.commjob.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WakefulnessTest {
    @TempDir
    Path root;

    @ParameterizedTest
    @CsvSource({"Infinity,500,1", "2,500,1", "1,500,0.25", "0.2,500,0.05", "Infinity,100000,0.01", "Infinity,1500,0.333"
    })
    void pollsOnlyBrieflyAndWithinItsLimit(double cores, int gapMicros, double expectedShare) {
        Wakefulness wakefulness = new Wakefulness(cores, 0);
        int micros = 1_000_000;
        int polled = 0;
        boolean awake = true;
        for (int now = 0; now < micros; now++) {
            if (now % gapMicros == 0) {
                wakefulness.worked(1000L * now);
                awake = true;
            }
            awake = awake && wakefulness.staysAwake(1000L * now);
            polled += awake ? 1 : 0;
        }
        assertThat((double) polled / micros).isCloseTo(expectedShare, within(0.01));
    }

    @Test
    void theLimitIsTheLeastOfTheCgroupsAbove() throws IOException {
        assertThat(CpuLimit.cores(root)).isEqualTo(CpuLimit.NONE);
        write("proc/self/cgroup", "0::/pod/sidecar\n");
        write("sys/fs/cgroup/pod/sidecar/cpu.max", "max 100000\n");
        assertThat(CpuLimit.cores(root)).isEqualTo(CpuLimit.NONE);
        write("sys/fs/cgroup/pod/cpu.max", "50000 100000\n");
        assertThat(CpuLimit.cores(root)).isEqualTo(0.5);
    }

    @Test
    void aContainerOnCgroupV1SeesItsOwnGroupAsTheRoot() throws IOException {
        write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/kubepods/pod/sidecar\n");
        write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
        write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
        assertThat(CpuLimit.cores(root)).isEqualTo(CpuLimit.NONE);
        write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "25000\n");
        assertThat(CpuLimit.cores(root)).isEqualTo(0.25);
    }

    private void write(String path, String text) throws IOException {
        Files.createDirectories(root.resolve(path).getParent());
        Files.writeString(root.resolve(path), text);
    }
}
