package io.commjob.cli.bench;

import java.util.Locale;

/**
 * The figures for one size of block and batch.
 *
 * @param gigabytesPerSecond of all links together, in the median round
 * @param latency of one transfer, in microseconds from its start until its initiator saw its end
 * @param wrong bytes that were wrong, over all ranks and rounds
 */
record TransferResult(
        TransferSettings settings,
        int ranks,
        long blockBytes,
        int batch,
        long iterations,
        double gigabytesPerSecond,
        Samples latency,
        long wrong) {
    static String heading(TransferSettings settings, int ranks) {
        return "# " + settings.direction() + ", " + settings.scheme() + ", " + ranks + " ranks, depth "
                + settings.depth() + ", " + settings.memory() + " buffers\n"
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

    String json() {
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
