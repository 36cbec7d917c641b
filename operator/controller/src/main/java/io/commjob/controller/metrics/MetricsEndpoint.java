package io.commjob.controller.metrics;

import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.config.MeterFilter;
import io.micrometer.prometheus.PrometheusMeterRegistry;
import io.vertx.ext.web.Router;
import jakarta.enterprise.event.Observes;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;

/** Serves /metrics in Prometheus's text format, because Quarkus's default, OpenMetrics, fails promtool's check. */
@Singleton
final class MetricsEndpoint {
    void route(@Observes Router router, PrometheusMeterRegistry registry) {
        router.get("/metrics")
                .blockingHandler(request -> request.response()
                        .putHeader("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
                        .end(registry.scrape()));
    }

    /** java-operator-sdk's meters come with no help text. */
    @Produces
    @Singleton
    static MeterFilter defaultHelpText() {
        return new MeterFilter() {
            @Override
            public Meter.Id map(Meter.Id id) {
                return id.getDescription() != null
                        ? id
                        : new Meter.Id(
                                id.getName(),
                                Tags.of(id.getTags()),
                                id.getBaseUnit(),
                                "java-operator-sdk's " + id.getName(),
                                id.getType());
            }
        };
    }
}
