package io.commjob.cli.bench;

import java.util.Arrays;

/** The distribution of some times. Percentiles are by nearest rank. */
record Samples(double min, double median, double p95, double p99, double max) {
    static Samples of(double... times) {
        double[] sorted = Arrays.stream(times).sorted().toArray();
        double median = (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
        return new Samples(sorted[0], median, percentile(sorted, 95), percentile(sorted, 99), percentile(sorted, 100));
    }

    private static double percentile(double[] sorted, int percent) {
        return sorted[(int) Math.ceilDiv((long) sorted.length * percent, 100) - 1];
    }
}
