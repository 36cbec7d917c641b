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
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class PodCacheTest {
    @AutoClose
    private final TestOperator operator = new TestOperator();

    private final CacheOwner owner = new CacheOwner();

    @Test
    void findsAPodWhileTheInformerUpdatesIt() {
        StoredJob job = operator.createJob("a");
        Pod pod = createPod(job);
        operator.start(owner, Metrics.NOOP, "a");
        List<Integer> podsFound = new CopyOnWriteArrayList<>();
        owner.whileIndexing = _ -> podsFound.add(owner.cache.of(job).size());

        pod.getMetadata().getLabels().put("changed", "true");
        operator.client.resource(pod).update();

        // The informer indexes the old version to remove it, and then the new one to add it.
        waitUntil(() -> podsFound.size() >= 2);
        assertThat(podsFound).containsOnly(1);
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
            });
        }
    }

    private Pod createPod(StoredJob job) {
        return operator.create(Pod.class, """
                metadata:
                  name: j-w-0
                  namespace: %1$s
                  labels: {commjob.io/job-uid: "%2$s"}
                  ownerReferences: [{apiVersion: commjob.io/v1alpha1, kind: CommJob, name: j, uid: "%2$s", controller: true}]
                spec: {nodeName: node1, containers: [{name: app}]}
                """.formatted(job.namespace(), job.uid()));
    }

    /** Runs the cache, with one more indexer, whose function the informer calls in the middle of each update. */
    @ControllerConfiguration
    private static final class CacheOwner implements Reconciler<StoredJob> {
        volatile PodCache cache;
        volatile Consumer<Pod> whileIndexing = _ -> {};

        @Override
        public List<EventSource<?, StoredJob>> prepareEventSources(EventSourceContext<StoredJob> context) {
            cache = new PodCache(context);
            cache.source.addIndexers(Map.of("test", pod -> {
                whileIndexing.accept(pod);
                return List.of();
            }));
            return List.of(cache.source);
        }

        @Override
        public UpdateControl<StoredJob> reconcile(StoredJob job, Context<StoredJob> context) {
            return UpdateControl.noUpdate();
        }
    }
}
