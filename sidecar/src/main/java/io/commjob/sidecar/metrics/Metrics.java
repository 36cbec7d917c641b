package io.commjob.sidecar.metrics;

import io.commjob.control.settings.SidecarSettings;
import io.commjob.engine.api.EngineSnapshot;
import io.commjob.engine.system.CpuLimit;
import io.commjob.transport.RdmaPort;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.Tags;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.prometheus.metrics.model.registry.Collector;
import io.prometheus.metrics.model.snapshots.ClassicHistogramBuckets;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import java.nio.file.Path;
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

    private static final String GROUP_COLLECTIVES = "commjob.group.collectives";

    /** The app names its groups, and may make any number of them. */
    private static final int MAX_SERIES = 4096;

    /** The input of one scrape. The ranks are those of the latest attempt. */
    public record Sample(
            int attempt,
            CounterTotals totals,
            List<EngineSnapshot.Rank> ranks,
            long rejectedConnections,
            List<GroupProgress> groups) {}

    /** How many collectives a rank has entered in a group of MPI, NCCL or Gloo. */
    public record GroupProgress(int rank, String group, long collectives) {}

    private record Series(String name, Tags tags) {}

    private final SidecarSettings settings;
    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final Map<Series, Double> values = new HashMap<>();
    private CounterTotals totals = CounterTotals.NONE;
    private int lastAttempt = -1;

    public Metrics(SidecarSettings settings) {
        this.settings = settings;
        registry.getPrometheusRegistry().register((Collector) this::durations);
    }

    /** Prometheus's text format. */
    public String scrape(Sample sample) {
        totals = sample.totals();
        if (sample.attempt() != lastAttempt) {
            lastAttempt = sample.attempt();
            removeGauges();
        }
        for (GroupProgress progress : sample.groups()) {
            Tags tags = Tags.of("rank", String.valueOf(progress.rank()), "group", progress.group());
            if (values.size() < MAX_SERIES || values.containsKey(new Series(GROUP_COLLECTIVES, tags))) {
                gauge(
                        GROUP_COLLECTIVES,
                        "The collectives that a rank has entered in a group of MPI, NCCL or Gloo",
                        tags,
                        progress.collectives());
            }
        }
        for (EngineSnapshot.Calls calls : totals.calls().values()) {
            Tags tags = Tags.of("operation", calls.operation());
            counter("commjob.calls", "Calls that completed", tags, calls.completed());
            counter("commjob.call.errors", "Calls that failed", tags, calls.failed());
            counter("commjob.call.bytes", "Bytes in the calls that completed", tags, calls.bytes());
        }
        totals.waitedNs().forEach((rank, ns) -> {
            String help = "A rank's time inside collectives; the straggler has the least";
            counter("commjob.rank.wait.seconds", help, Tags.of("rank", rank.toString()), ns / 1e9);
        });
        totals.bytes().forEach((flow, bytes) -> {
            Tags tags = Tags.of("transport", flow.transport(), "device", flow.device(), "direction", flow.direction());
            counter("commjob.transport.bytes", "Bytes exchanged with other pods", tags, bytes);
        });
        for (EngineSnapshot.Rank rank : sample.ranks()) {
            Tags tags = Tags.of("rank", String.valueOf(rank.rank()));
            String help = "How long a rank's oldest call has seen no progress";
            gauge("commjob.rank.current.wait.seconds", help, tags, rank.waitedMs() / 1e3);
            gauge("commjob.arena.used.bytes", "Bytes allocated in a rank's arena", tags, rank.arenaBytesUsed());
            gauge("commjob.arena.size.bytes", "The size of a rank's arena", tags, settings.arenaBytes());
        }
        if (settings.transport().rdma() != SidecarSettings.Rdma.DISABLED) {
            for (RdmaPort port : RdmaPort.usable()) {
                PortErrors.read(port.folder()).forEach((name, count) -> {
                    Tags tags = Tags.of("device", port.device(), "port", port.number(), "counter", name);
                    counter(
                            "commjob.rdma.port.errors",
                            "An RDMA port's error counters, for all its users",
                            tags,
                            count);
                });
            }
        }
        addLoad(totals.load());
        gauge("commjob.attempt", "The attempt that the sidecar last joined, or -1", Tags.empty(), sample.attempt());
        String help = "Control connections that failed to authenticate";
        counter("commjob.control.rejected.connections", help, Tags.empty(), sample.rejectedConnections());
        // On a virtual thread, the JDK's BufferedWriter copies its whole buffer for each character that is added.
        return CompletableFuture.supplyAsync(registry::scrape).join();
    }

    /** The pod may hold other ranks and groups in this attempt. */
    private void removeGauges() {
        for (Meter meter : registry.getMeters()) {
            if (meter instanceof Gauge) {
                registry.remove(meter);
                values.remove(new Series(
                        meter.getId().getName(), Tags.of(meter.getId().getTags())));
            }
        }
    }

    private void addLoad(EngineSnapshot.Load load) {
        Tags none = Tags.empty();
        counter(
                "commjob.engine.busy.seconds",
                "The time in which the engine's thread had work",
                none,
                load.engineBusyNs() / 1e9);
        counter(
                "commjob.reducer.busy.seconds",
                "The time in which the reducer threads had work, summed",
                none,
                load.reducerBusyNs() / 1e9);
        gauge("commjob.reducer.threads", "How many reducer threads the sidecar may use", none, load.reducers());
        counter(
                "commjob.cpu.throttled.seconds",
                "The time in which its CPU limit held the sidecar back",
                none,
                CpuLimit.throttledNs(Path.of("/")) / 1e9);
    }

    private void counter(String name, String help, Tags tags, Number value) {
        Series series = new Series(name, tags);
        if (values.put(series, value.doubleValue()) == null) {
            FunctionCounter.builder(name, values, all -> all.getOrDefault(series, 0.0))
                    .description(help)
                    .tags(tags)
                    .register(registry);
        }
    }

    private void gauge(String name, String help, Tags tags, Number value) {
        Series series = new Series(name, tags);
        if (values.put(series, value.doubleValue()) == null) {
            Gauge.builder(name, () -> values.get(series))
                    .description(help)
                    .tags(tags)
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
