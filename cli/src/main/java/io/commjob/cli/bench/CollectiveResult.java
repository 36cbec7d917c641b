package io.commjob.cli.bench;

import java.util.Locale;

/**
 * The figures for one size.
 *
 * @param micros each round's time per call
 * @param wrong elements that were wrong, over all ranks and all calls, the warm-up included
 */
record CollectiveResult(
        CollectiveSettings settings, int ranks, long bytes, long iterations, Samples micros, long wrong) {
    static String heading(CollectiveSettings settings, int ranks) {
        Collective collective = settings.collective();
        String data = ", " + settings.type() + (collective.reduces() ? " " + settings.op() : "")
                + (settings.inPlace() ? ", in place, " : ", out of place, ") + settings.memory() + " buffers";
        return "# " + collective + ", " + ranks + (ranks == 1 ? " rank" : " ranks")
                + (collective == Collective.BARRIER ? "" : data) + "\n"
                + "     bytes  iterations   median us      min us      max us  alg GB/s  bus GB/s     wrong";
    }

    String row() {
        return String.format(
                Locale.ROOT,
                "%10d  %10d  %10.1f  %10.1f  %10.1f  %8.3f  %8.3f  %8d",
                bytes,
                iterations,
                micros.median(),
                micros.min(),
                micros.max(),
                algorithmBandwidth(),
                busBandwidth(),
                wrong);
    }

    String json() {
        return String.format(
                Locale.ROOT,
                "{\"collective\":\"%s\",\"ranks\":%d,\"type\":\"%s\",\"op\":%s,\"inPlace\":%b,\"buffers\":\"%s\","
                        + "\"bytes\":%d,\"iterations\":%d,\"medianMicros\":%.3f,\"minMicros\":%.3f,\"maxMicros\":%.3f,"
                        + "\"algorithmGBps\":%.6f,\"busGBps\":%.6f,\"wrong\":%d}",
                settings.collective(),
                ranks,
                settings.type(),
                settings.collective().reduces() ? "\"" + settings.op() + "\"" : "null",
                settings.inPlace(),
                settings.memory(),
                bytes,
                iterations,
                micros.median(),
                micros.min(),
                micros.max(),
                algorithmBandwidth(),
                busBandwidth(),
                wrong);
    }

    /** In GB/s. */
    private double algorithmBandwidth() {
        return bytes / micros.median() / 1e3;
    }

    private double busBandwidth() {
        return algorithmBandwidth() * settings.collective().busFactor(ranks);
    }
}
