package io.commjob.sidecar.metrics;

import io.commjob.control.settings.SidecarSettings;
import io.commjob.engine.api.EngineSnapshot;
import io.commjob.transport.RdmaPort;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Tags;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.prometheus.metrics.model.registry.Collector;
import io.prometheus.metrics.model.snapshots.ClassicHistogramBuckets;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * The sidecar's metrics. The engine counts in plain fields, and they become meters only at a scrape, so metrics cost a
 * call nothing. One thread scrapes at a time.
 */
public final class Metrics {
    private static final List<Double> BOUNDS_S = Stream.concat(
                    EngineSnapshot.BUCKET_BOUNDS_NS.stream().map(ns -> ns / 1e9), Stream.of(Double.POSITIVE_INFINITY))
            .toList();

    private enum Family {
        CALLS("commjob.calls", true, "Calls that completed"),
        ERRORS("commjob.call.errors", true, "Calls that failed"),
        CALL_BYTES("commjob.call.bytes", true, "Bytes in the calls that completed"),
        WAIT("commjob.rank.wait.seconds", true, "A rank's time inside collectives; the straggler has the least"),
        WAITING("commjob.rank.current.wait.seconds", false, "How long a rank's oldest call has seen no progress"),
        TRANSPORT_BYTES("commjob.transport.bytes", true, "Bytes exchanged with other pods"),
        PORT_ERRORS("commjob.rdma.port.errors", true, "An RDMA port's error counters, for all its users"),
        ARENA_USED("commjob.arena.used.bytes", false, "What a rank has leased of its arena"),
        ARENA_SIZE("commjob.arena.size.bytes", false, "The size of a rank's arena"),
        ATTEMPT("commjob.attempt", false, "The attempt that the sidecar last took part in, or -1"),
        STRANGERS("commjob.control.rejected.connections", true, "Callers at the control port without the job's secret");

        final String meterName;
        final boolean counts;
        final String help;

        Family(String meterName, boolean counts, String help) {
            this.meterName = meterName;
            this.counts = counts;
            this.help = help;
        }
    }

    private record Series(Family family, Tags tags) {}

    private final SidecarSettings settings;
    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final Map<Series, Double> values = new HashMap<>();
    private Totals totals = Totals.NONE;

    public Metrics(SidecarSettings settings) {
        this.settings = settings;

        registry.getPrometheusRegistry().register((Collector) this::durations);
    }

    /** Prometheus's text format. */
    public String scrape(Reading reading) {
        totals = reading.totals();
        for (EngineSnapshot.Calls calls : totals.calls().values()) {
            set(Family.CALLS, calls.completed(), "operation", calls.operation());
            set(Family.ERRORS, calls.failed(), "operation", calls.operation());
            set(Family.CALL_BYTES, calls.bytes(), "operation", calls.operation());
        }
        totals.waitedNs().forEach((rank, ns) -> set(Family.WAIT, ns / 1e9, "rank", rank.toString()));
        totals.bytes()
                .forEach((flow, bytes) -> set(
                        Family.TRANSPORT_BYTES,
                        bytes,
                        "transport",
                        flow.transport(),
                        "device",
                        flow.device(),
                        "direction",
                        flow.direction()));
        for (EngineSnapshot.Rank rank : reading.ranks()) {
            String number = String.valueOf(rank.rank());
            set(Family.WAITING, rank.waitedMs() / 1e3, "rank", number);
            set(Family.ARENA_USED, rank.arenaBytesUsed(), "rank", number);
            set(Family.ARENA_SIZE, settings.arenaBytes(), "rank", number);
        }
        if (settings.transport().rdma() != SidecarSettings.Rdma.DISABLED) {
            for (RdmaPort port : RdmaPort.usable()) {
                PortErrors.read(port.folder())
                        .forEach((name, count) -> set(
                                Family.PORT_ERRORS,
                                count,
                                "device",
                                port.device(),
                                "port",
                                port.number(),
                                "counter",
                                name));
            }
        }
        set(Family.ATTEMPT, reading.status().attempt());
        set(Family.STRANGERS, reading.strangers());
        // On a virtual thread, the JDK's BufferedWriter copies its whole buffer for each character that is added.
        return CompletableFuture.supplyAsync(registry::scrape).join();
    }

    private void set(Family family, Number value, String... tags) {
        Series series = new Series(family, Tags.of(tags));
        if (values.put(series, value.doubleValue()) != null) {
            return;
        }
        if (family.counts) {
            FunctionCounter.builder(family.meterName, values, all -> all.getOrDefault(series, 0.0))
                    .description(family.help)
                    .tags(series.tags())
                    .register(registry);
        } else {
            Gauge.builder(family.meterName, values, all -> all.getOrDefault(series, 0.0))
                    .description(family.help)
                    .tags(series.tags())
                    .register(registry);
        }
    }

    /** Micrometer has no meter for buckets that were counted elsewhere. */
    private HistogramSnapshot durations() {
        HistogramSnapshot.Builder histogram = HistogramSnapshot.builder()
                .name("commjob_call_duration_seconds")
                .help("From a call's submission to its completion");
        for (EngineSnapshot.Calls calls : totals.calls().values()) {
            histogram.dataPoint(HistogramSnapshot.HistogramDataPointSnapshot.builder()
                    .labels(Labels.of("operation", calls.operation()))
                    .classicHistogramBuckets(ClassicHistogramBuckets.of(BOUNDS_S, calls.buckets()))
                    .sum(calls.totalNs() / 1e9)
                    .build());
        }
        return histogram.build();
    }
}
