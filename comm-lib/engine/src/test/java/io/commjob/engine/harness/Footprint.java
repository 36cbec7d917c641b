package io.commjob.engine.harness;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;

/** What this process holds, engines and clients together. */
public record Footprint(long heapBytes, long descriptors, long sharedMappings, long threads) {
    public static Footprint now() {
        ManagementFactory.getMemoryMXBean().gc();
        try {
            return new Footprint(
                    ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed(),
                    Objects.requireNonNull(Path.of("/proc/self/fd").toFile().list()).length,
                    Files.readAllLines(Path.of("/proc/self/maps")).stream()
                            .filter(line -> line.contains("/commjob-test-"))
                            .count(),
                    ManagementFactory.getThreadMXBean().getThreadCount());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The margins are far below one object, descriptor or thread for each of some thousand cycles. */
    public void assertNoMoreThan(Footprint before) {
        assertThat(heapBytes).as("heap").isLessThan(before.heapBytes + (512 << 10));
        assertThat(descriptors).as("descriptors").isLessThanOrEqualTo(before.descriptors + 2);
        assertThat(sharedMappings).as("mappings").isLessThanOrEqualTo(before.sharedMappings);
        assertThat(threads).as("threads").isLessThanOrEqualTo(before.threads + 4);
    }
}
