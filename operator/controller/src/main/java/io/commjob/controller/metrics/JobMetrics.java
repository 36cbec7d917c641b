package io.commjob.controller.metrics;

import io.commjob.control.status.Cause;
import io.commjob.crds.CommJobStatus;
import io.commjob.crds.Phase;
import io.commjob.lifecycle.Reason;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The operator's own metrics. A job's series last as long as the job, and only the leader has any. */
@Singleton
public final class JobMetrics {
    private final MeterRegistry registry;
    private final Map<ResourceID, Series> jobs = new ConcurrentHashMap<>();
    private final Timer timeToStart;

    /** One job's meters, which read its latest status. */
    private final class Series {
        final List<Meter> meters;
        volatile CommJobStatus status;

        Series(ResourceID id, CommJobStatus first) {
            status = first;
            Tags tags = Tags.of("namespace", id.getNamespace().orElse(""), "commjob", id.getName());
            meters = List.of(
                    conditionGauge("commjob.job.running", "Running", "1 while the job's ranks run", tags),
                    conditionGauge("commjob.job.stalled", "Stalled", "1 while a call has waited too long", tags),
                    conditionGauge("commjob.job.degraded", "Degraded", "1 if the job prefers RDMA and uses TCP", tags),
                    conditionGauge("commjob.job.failed", "Failed", "1 if the job has failed", tags),
                    Gauge.builder("commjob.job.pending", this, series -> series.isPending() ? 1 : 0)
                            .description("1 while the job waits to start or restart, other than in a queue")
                            .tags(tags)
                            .register(registry),
                    FunctionCounter.builder("commjob.job.restarts", this, series -> series.status.restarts())
                            .description("The job's restarts that count against backoffLimit")
                            .tags(tags)
                            .register(registry));
        }

        private Meter conditionGauge(String name, String condition, String description, Tags tags) {
            return Gauge.builder(name, this, series -> series.holds(condition) ? 1 : 0)
                    .description(description)
                    .tags(tags)
                    .register(registry);
        }

        private boolean isPending() {
            CommJobStatus now = status;
            return (now.phase() == Phase.PENDING || now.phase() == Phase.STARTING || now.phase() == Phase.RESTARTING)
                    && !Reason.SCHEDULING_GATED.text().equals(now.reason());
        }

        private boolean holds(String type) {
            return status.condition(type).filter(CommJobStatus.Condition::holds).isPresent();
        }
    }

    public JobMetrics(MeterRegistry registry) {
        this.registry = registry;
        for (Phase phase : Phase.values()) {
            Gauge.builder(
                            "commjob.jobs",
                            () -> jobs.values().stream()
                                    .filter(job -> job.status.phase() == phase)
                                    .count())
                    .description("Jobs in each phase")
                    .tag("phase", phase.text())
                    .register(registry);
        }
        // Register the counters at 0, since Prometheus misses an increase that creates a series.
        Stream.of(Reason.POD_FAILED, Reason.POD_DISRUPTED, Reason.NODE_LOST)
                .map(Reason::text)
                .forEach(this::restarts);
        Stream.of(Cause.Kind.values())
                .filter(Cause.Kind::retriable)
                .map(Cause.Kind::reason)
                .forEach(this::restarts);
        timeToStart = Timer.builder("commjob.attempt.start.duration")
                .description("Time from the beginning of an attempt until its ranks run")
                .serviceLevelObjectives(IntStream.of(1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1800, 3600)
                        .mapToObj(Duration::ofSeconds)
                        .toArray(Duration[]::new))
                .register(registry);
    }

    /** Records a status that the API server has stored, and counts the changes since the previous one. */
    public void observe(ResourceID id, @Nullable CommJobStatus before, CommJobStatus after, Instant now) {
        jobs.computeIfAbsent(id, _ -> new Series(id, after)).status = after;
        if (before == null) {
            return;
        }
        boolean ran = after.phase() == Phase.RUNNING || after.phase() == Phase.SUCCEEDED;
        if (ran && before.phase() == Phase.STARTING && after.attemptStartTime() != null) {
            timeToStart.record(Duration.between(Instant.parse(after.attemptStartTime()), now));
        }
        CommJobStatus.Failure failure = after.lastFailure();
        if (failure != null && after.attempt() > before.attempt() && failure.attempt() >= before.attempt()) {
            restarts(failure.reason()).increment();
        }
    }

    public void forget(ResourceID id) {
        Series series = jobs.remove(id);
        if (series != null) {
            series.meters.forEach(registry::remove);
        }
    }

    private Counter restarts(String reason) {
        return Counter.builder("commjob.restarts")
                .description("Restarts by cause, whether or not they count against backoffLimit")
                .tag("reason", reason)
                .register(registry);
    }
}
