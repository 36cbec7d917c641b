package io.commjob.cli.bench;

import java.util.Locale;

/**
 * The figures for one size of block and batch.
 *
 * @param gigabytesPerSecond of all links together, in the median round
 * @param wrong bytes that were wrong, over all ranks and rounds
 */
record TransferResult(
        long blockBytes, int batch, long iterations, double gigabytesPerSecond, Latency latency, long wrong) {
    /** Of one transfer, in microseconds from its start until its initiator saw its end. */
    record Latency(double median, double p95, double p99, double max) {
        static Latency of(double[] sorted) {
            return new Latency(
                    Rounds.median(sorted), percentile(sorted, 95), percentile(sorted, 99), percentile(sorted, 100));
        }

        private static double percentile(double[] sorted, int percent) {
            return sorted[(int) Math.ceilDiv((long) sorted.length * percent, 100) - 1];
        }
    }

    static String heading(TransferSettings settings, int ranks) {
        return "# " + settings.direction() + ", " + settings.scheme() + ", " + ranks + " ranks, depth "
                + settings.depth()
                + ", " + settings.memory() + " buffers\n"
                + "     block  batch  iterations      GB/s   median us      p95 us      p99 us      max us     wrong";
    }

    String row() {
        return String.format(
                Locale.ROOT,
                "%10d  %5d  %10d  %8.3f  %10.1f  %10.1f  %10.1f  %10.1f  %8d",
                blockBytes,
                batch,
                iterations,
                gigabytesPerSecond,
                latency.median(),
                latency.p95(),
                latency.p99(),
                latency.max(),
                wrong);
    }

    String json(TransferSettings settings, int ranks) {
        return String.format(
                Locale.ROOT,
                "{\"op\":\"%s\",\"scheme\":\"%s\",\"ranks\":%d,\"depth\":%d,\"buffers\":\"%s\",\"bytes\":%d,\"batch\":%d,"
                        + "\"iterations\":%d,\"GBps\":%.6f,\"medianMicros\":%.3f,\"p95Micros\":%.3f,\"p99Micros\":%.3f,"
                        + "\"maxMicros\":%.3f,\"wrong\":%d}",
                settings.direction(),
                settings.scheme(),
                ranks,
                settings.depth(),
                settings.memory(),
                blockBytes,
                batch,
                iterations,
                gigabytesPerSecond,
                latency.median(),
                latency.p95(),
                latency.p99(),
                latency.max(),
                wrong);
    }
}
