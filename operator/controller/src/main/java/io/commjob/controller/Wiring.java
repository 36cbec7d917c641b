package io.commjob.controller;

import com.fasterxml.jackson.core.StreamReadConstraints;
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
    /** The API server stores documents up to 10,000 levels deep, and one that the client refused would stop the informer. */
    private static final int JSON_DEPTH = 20_000;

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
    KubernetesClientObjectMapperCustomizer deepDocuments() {
        return mapper -> mapper.getFactory()
                .setStreamReadConstraints(StreamReadConstraints.builder()
                        .maxNestingDepth(JSON_DEPTH)
                        .build());
    }
}
