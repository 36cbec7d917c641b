package io.commjob.e2e.run;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Prints a benchmark's figures beside their limits, and at the end fails if a median is over one. */
final class BenchmarkReport implements AutoCloseable {
    private final List<String> missed = new ArrayList<>();

    void add(String what, String unit, double limit, List<? extends Number> samples) {
        double[] sorted =
                samples.stream().mapToDouble(Number::doubleValue).sorted().toArray();
        double median = sorted[sorted.length / 2];
        String line = String.format(
                Locale.ROOT,
                "%-58s %8.2f %-4s (%.2f to %.2f in %d samples; limit %.1f)",
                what,
                median,
                unit,
                sorted[0],
                sorted[sorted.length - 1],
                sorted.length,
                limit);
        System.out.println(line);
        if (median > limit) {
            missed.add(line);
        }
    }

    @Override
    public void close() {
        assertThat(missed).as("figures over their limits").isEmpty();
    }
}
