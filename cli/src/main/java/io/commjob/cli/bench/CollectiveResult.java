package io.commjob.cli.bench;

/**
 * The figures for one size.
 *
 * @param wrong elements that were wrong, over all ranks and all calls, the warm-up included
 */
record CollectiveResult(
        long bytes, long iterations, double medianMicros, double minMicros, double maxMicros, long wrong) {
    /** In GB/s. */
    double algorithmBandwidth() {
        return bytes / medianMicros / 1e3;
    }
}
