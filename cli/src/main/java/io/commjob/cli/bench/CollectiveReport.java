package io.commjob.cli.bench;

import java.util.Locale;

/** Results as lines of a table or as JSON objects. */
record CollectiveReport(CollectiveSettings settings, int ranks) {
    String heading() {
        Collective collective = settings.collective();
        String data = ", " + settings.type() + (collective.reduces() ? " " + settings.op() : "")
                + (settings.inPlace() ? ", in place, " : ", out of place, ") + settings.memory() + " buffers";
        return "# " + collective + ", " + ranks + (ranks == 1 ? " rank" : " ranks")
                + (collective == Collective.BARRIER ? "" : data) + "\n"
                + "     bytes  iterations   median us      min us      max us  alg GB/s  bus GB/s     wrong";
    }

    String row(CollectiveResult result) {
        return String.format(
                Locale.ROOT,
                "%10d  %10d  %10.1f  %10.1f  %10.1f  %8.3f  %8.3f  %8d",
                result.bytes(),
                result.iterations(),
                result.medianMicros(),
                result.minMicros(),
                result.maxMicros(),
                result.algorithmBandwidth(),
                busBandwidth(result),
                result.wrong());
    }

    String json(CollectiveResult result) {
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
                result.bytes(),
                result.iterations(),
                result.medianMicros(),
                result.minMicros(),
                result.maxMicros(),
                result.algorithmBandwidth(),
                busBandwidth(result),
                result.wrong());
    }

    private double busBandwidth(CollectiveResult result) {
        return result.algorithmBandwidth() * settings.collective().busFactor(ranks);
    }
}
