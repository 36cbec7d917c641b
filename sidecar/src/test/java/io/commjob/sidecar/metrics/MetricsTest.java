package io.commjob.sidecar.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.commjob.control.settings.PodShape;
import io.commjob.engine.api.EngineSnapshot;
import io.commjob.sidecar.TestSettings;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class MetricsTest {
    private static final int RANKS = 16;
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    private final Metrics metrics = new Metrics(TestSettings.of(new PodShape("worker", 0, 1, 0, RANKS, RANKS)));

    private final Metrics.Sample sample = new Metrics.Sample(
            0,
            CounterTotals.NONE,
            IntStream.range(0, RANKS)
                    .mapToObj(rank -> new EngineSnapshot.Rank(rank, true, 0, "", false, 0, List.of(), "", false, 0))
                    .toList(),
            0,
            List.of(new Metrics.GroupProgress(2, "tensor_parallel", 7)));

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
        return CompletableFuture.supplyAsync(() -> metrics.scrape(sample), Thread::startVirtualThread)
                .join();
    }
}
