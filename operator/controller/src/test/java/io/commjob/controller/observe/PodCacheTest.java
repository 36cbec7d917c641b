package io.commjob.controller.observe;

import static io.commjob.controller.TestOperator.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.controller.TestOperator;
import io.commjob.controller.model.StoredJob;
import io.fabric8.kubernetes.api.model.Pod;
import io.javaoperatorsdk.operator.api.monitoring.Metrics;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class PodCacheTest {
    private static final int UPDATES = 100;

    @AutoClose
    private final TestOperator operator = new TestOperator();

    private final CacheOwner owner = new CacheOwner();

    /** A lookup by index would miss the pod for a moment in each update, so one thread looks it up without pause. */
    @Test
    void findsAPodWhileTheInformerUpdatesIt() throws InterruptedException {
        StoredJob job = operator.createJob("a");
        Pod pod = createPod(job);
        operator.start(owner, Metrics.NOOP, "a");
        AtomicInteger misses = new AtomicInteger();
        Thread reader = Thread.ofPlatform().daemon().start(() -> {
            while (!Thread.currentThread().isInterrupted()) {
                if (owner.cache.of(job).isEmpty()) {
                    misses.incrementAndGet();
                }
            }
        });

        try {
            for (int update = 1; update <= UPDATES; update++) {
                pod.getMetadata().getLabels().put("commjob.io/role", String.valueOf(update));
                pod = operator.client.resource(pod).update();
            }
            waitUntil(() -> owner.cache.of(job).stream()
                    .anyMatch(cached -> cached.getMetadata().getLabels().containsValue(String.valueOf(UPDATES))));
            assertThat(reader.isAlive()).isTrue();
        } finally {
            reader.interrupt();
            reader.join(Duration.ofMinutes(1));
        }

        assertThat(misses).hasValue(0);
    }

    @Test
    void keepsThePodsOfEveryWatchedNamespaceAndTrimsThem() {
        List<StoredJob> jobs = List.of(operator.createJob("a"), operator.createJob("b"));
        jobs.forEach(this::createPod);

        operator.start(owner, Metrics.NOOP, "a", "b");

        for (StoredJob job : jobs) {
            assertThat(owner.cache.of(job)).singleElement().satisfies(pod -> {
                assertThat(pod.getMetadata().getNamespace()).isEqualTo(job.namespace());
                assertThat(pod.getSpec().getNodeName()).isEqualTo("node1");
                assertThat(pod.getSpec().getContainers()).isEmpty();
                assertThat(pod.getMetadata().getAnnotations()).containsOnlyKeys("commjob.io/order");
                assertThat(pod.getMetadata().getLabels()).containsOnlyKeys("commjob.io/job-uid");
            });
        }
    }

    private Pod createPod(StoredJob job) {
        return operator.create(Pod.class, """
                metadata:
                  name: j-w-0
                  namespace: %1$s
                  labels: {commjob.io/job-uid: "%2$s", team: a}
                  annotations: {commjob.io/order: finish, notes: many}
                  ownerReferences: [{apiVersion: commjob.io/v1alpha1, kind: CommJob, name: j, uid: "%2$s", controller: true}]
                spec: {nodeName: node1, containers: [{name: app}]}
                """.formatted(job.namespace(), job.uid()));
    }

    /** A reconciler that only runs the cache. */
    @ControllerConfiguration
    private static final class CacheOwner implements Reconciler<StoredJob> {
        volatile PodCache cache;

        @Override
        public List<EventSource<?, StoredJob>> prepareEventSources(EventSourceContext<StoredJob> context) {
            cache = new PodCache(context);

            return List.of(cache.source);
        }

        @Override
        public UpdateControl<StoredJob> reconcile(StoredJob job, Context<StoredJob> context) {
            return UpdateControl.noUpdate();
        }
    }
}
