package io.commjob.controller;

import io.commjob.controller.kube.DepthLimit;
import io.commjob.controller.model.Settings;
import io.javaoperatorsdk.operator.api.config.LeaderElectionConfiguration;
import io.javaoperatorsdk.operator.api.config.LeaderElectionConfigurationBuilder;
import io.javaoperatorsdk.operator.api.monitoring.AggregatedMetrics;
import io.javaoperatorsdk.operator.api.monitoring.Metrics;
import io.javaoperatorsdk.operator.monitoring.micrometer.MicrometerMetricsV2;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.kubernetes.client.KubernetesClientObjectMapperCustomizer;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Provider;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;

/** The beans that configure java-operator-sdk and the Kubernetes client. */
@Singleton
final class OperatorBeans {
    @Produces
    @Singleton
    LeaderElectionConfiguration leaderElection(Settings settings) {
        return LeaderElectionConfigurationBuilder.aLeaderElectionConfiguration(settings.leaseName())
                .build();
    }

    /**
     * These hooks are also the only notice of a job's deletion. A finalizer would block deletion while no operator
     * runs, and the Quarkus extension ignores triggerReconcilerOnAllEvents.
     */
    @Produces
    @Singleton
    Metrics reconcilerMetrics(MeterRegistry registry, Provider<JobReconciler> reconciler) {
        Metrics deletions = new Metrics() {
            @Override
            public void cleanupDone(ResourceID job, Map<String, Object> metadata) {
                reconciler.get().forget(job);
            }
        };
        return new AggregatedMetrics(
                List.of(MicrometerMetricsV2.newBuilder(registry).build(), deletions));
    }

    @Produces
    @Singleton
    @SuppressWarnings("deprecation") // Quarkus builds the factory, so its builder is out of reach.
    KubernetesClientObjectMapperCustomizer depthLimit() {
        return mapper -> mapper.getFactory().setInputDecorator(new DepthLimit());
    }
}
