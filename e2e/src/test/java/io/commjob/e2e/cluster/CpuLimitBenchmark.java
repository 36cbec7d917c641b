package io.commjob.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.cluster.RunningPod.PodProcess;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** {@code make bench-cpu-limit}: calls come so closely that a sidecar which polled between them would never sleep. */
@Isolated
class CpuLimitBenchmark extends TrainingJobs {
    private static final Duration WARM_UP = Duration.ofSeconds(40);
    private static final Duration MEASURED = Duration.ofSeconds(20);

    @Test
    void measure() throws InterruptedException {
        TrainingJob job = job().with("transport: {rdma: Disabled, resources: {cpu: 500m}}")
                .pausing(Duration.ofMillis(1))
                .start();
        PodProcess sidecar = job.pod(0).sidecar();
        Thread.sleep(WARM_UP);

        long periods = -sidecar.cpuCounter("nr_periods");
        long throttled = -sidecar.cpuCounter("nr_throttled");
        Thread.sleep(MEASURED);
        periods += sidecar.cpuCounter("nr_periods");
        throttled += sidecar.cpuCounter("nr_throttled");
        job.finish();

        System.out.printf("With half a core, the sidecar was throttled in %d of %d periods%n", throttled, periods);
        assertThat(throttled).isLessThan(periods / 20);
    }
}
