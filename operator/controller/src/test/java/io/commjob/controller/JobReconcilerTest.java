package io.commjob.controller;

import static io.commjob.controller.TestOperator.waitUntil;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.controller.kube.ApiWriter;
import io.commjob.controller.metrics.JobMetrics;
import io.commjob.controller.model.Settings;
import io.commjob.controller.model.StoredJob;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.smallrye.config.SmallRyeConfigBuilder;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class JobReconcilerTest {
    /** One of the few that the cache keeps. */
    private static final String PAUSE_LABEL = "kueue.x-k8s.io/priority-class";

    @AutoClose
    private final TestOperator operator = new TestOperator();

    private final MeterRegistry registry = new SimpleMeterRegistry();

    @Test
    void aJobDeletedDuringItsReconciliationLeavesNoMetrics() throws Exception {
        Settings settings = new SmallRyeConfigBuilder()
                .withMapping(Settings.class)
                .withDefaultValue("operator.sidecar-image", "sidecar")
                .build()
                .getConfigMapping(Settings.class);
        JobReconciler reconciler = new JobReconciler(
                operator.client, settings, new ApiWriter(operator.client, settings), new JobMetrics(registry));
        PausingReconciler pausing = new PausingReconciler(reconciler);
        StoredJob job = operator.createJob("a");
        operator.start(pausing, new OperatorBeans().reconcilerMetrics(registry, () -> reconciler), "a");
        waitUntil(() -> !jobMeters().isEmpty());

        StoredJob failed = operator.client.resource(job).get();
        failed.getMetadata().getLabels().put(PAUSE_LABEL, "true");
        operator.client.resource(failed).update();
        pausing.paused.get(1, MINUTES);
        operator.client.resource(job).delete();
        waitUntil(() -> jobMeters().isEmpty());
        pausing.resume.complete(null);
        pausing.finished.get(1, MINUTES);

        assertThat(jobMeters()).isEmpty();
        assertThat(registry.get("commjob.jobs").tag("phase", "Failed").gauge().value())
                .isZero();
    }

    private Collection<Meter> jobMeters() {
        return registry.getMeters().stream()
                .filter(meter -> "j".equals(meter.getId().getTag("commjob")))
                .toList();
    }

    /** Pauses before it reconciles a job that has the label. */
    @ControllerConfiguration(generationAwareEventProcessing = false)
    private static final class PausingReconciler implements Reconciler<StoredJob> {
        final CompletableFuture<Void> paused = new CompletableFuture<>();
        final CompletableFuture<Void> resume = new CompletableFuture<>();
        final CompletableFuture<Void> finished = new CompletableFuture<>();
        private final JobReconciler delegate;

        PausingReconciler(JobReconciler delegate) {
            this.delegate = delegate;
        }

        @Override
        public List<EventSource<?, StoredJob>> prepareEventSources(EventSourceContext<StoredJob> context) {
            return delegate.prepareEventSources(context);
        }

        @Override
        public UpdateControl<StoredJob> reconcile(StoredJob job, Context<StoredJob> context) throws Exception {
            if (!job.getMetadata().getLabels().containsKey(PAUSE_LABEL)) {
                return delegate.reconcile(job, context);
            }
            paused.complete(null);
            resume.get(1, MINUTES);
            UpdateControl<StoredJob> result = delegate.reconcile(job, context);
            finished.complete(null);
            return result;
        }
    }
}
