package io.commjob.sidecar.metrics;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.commjob.control.settings.PodDirectory;
import io.commjob.control.settings.PodShape;
import io.commjob.control.settings.Ports;
import io.commjob.control.settings.SidecarSettings;
import io.commjob.engine.api.EngineSnapshot;
import io.commjob.sidecar.support.StatusBoard;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class MetricsTest {
    private static final int RANKS = 16;
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    private final Metrics metrics = new Metrics(new SidecarSettings(
            "uid",
            "train",
            new PodShape("worker", 0, 1, 0, RANKS, RANKS),
            PodDirectory.DEFAULT,
            Path.of("order"),
            Ports.ANY,
            new SidecarSettings.TransportSettings(
                    SidecarSettings.Backend.UCX, SidecarSettings.Rdma.DISABLED, false, ""),
            1 << 20,
            SidecarSettings.Timeouts.of(ofSeconds(60), ofSeconds(10), ofSeconds(1)),
            ""));

    private final Reading reading = new Reading(
            new StatusBoard("uid").current(),
            Totals.NONE,
            IntStream.range(0, RANKS)
                    .mapToObj(rank -> new EngineSnapshot.Rank(rank, true, 0, "", false, 0, List.of(), "", 0))
                    .toList(),
            0);

    @Test
    void aScrapeLeavesLittleGarbage() {
        assertThat(scrapeAsTheServerDoes()).contains("commjob_arena_size_bytes{rank=\"15\"}");

        // The least of several, since the count is the whole JVM's.
        assertThat(LongStream.generate(this::bytesForOneScrape).limit(5).min().orElseThrow())
                .isBetween(1L, 512L << 10);
    }

    private long bytesForOneScrape() {
        long before = THREADS.getTotalThreadAllocatedBytes();
        scrapeAsTheServerDoes();
        return THREADS.getTotalThreadAllocatedBytes() - before;
    }

    private String scrapeAsTheServerDoes() {
        return CompletableFuture.supplyAsync(() -> metrics.scrape(reading), Thread::startVirtualThread)
                .join();
    }
}
