package io.commjob.controller;

import io.javaoperatorsdk.operator.api.config.LeaderElectionConfiguration;
import io.javaoperatorsdk.operator.api.config.LeaderElectionConfigurationBuilder;
import io.javaoperatorsdk.operator.api.monitoring.Metrics;
import io.javaoperatorsdk.operator.monitoring.micrometer.MicrometerMetricsV2;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.kubernetes.client.KubernetesClientObjectMapperCustomizer;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;

/** The beans that configure java-operator-sdk and the Kubernetes client. */
@Singleton
final class Wiring {
    @Produces
    @Singleton
    LeaderElectionConfiguration leaderElection(Settings settings) {
        return LeaderElectionConfigurationBuilder.aLeaderElectionConfiguration(settings.leaseName())
                .build();
    }

    @Produces
    @Singleton
    Metrics reconcilerMetrics(MeterRegistry registry) {
        return MicrometerMetricsV2.newBuilder(registry).build();
    }

    @Produces
    @Singleton
    @SuppressWarnings("deprecation") // Quarkus builds the factory, so its builder is out of reach.
    KubernetesClientObjectMapperCustomizer depthLimit() {
        return mapper -> mapper.getFactory().setInputDecorator(new DepthLimit());
    }
}
