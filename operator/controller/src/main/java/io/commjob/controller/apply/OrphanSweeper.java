package io.commjob.controller.apply;

import io.commjob.controller.model.StoredJob;
import io.commjob.controller.observe.PodCache;
import io.javaoperatorsdk.operator.processing.event.source.AbstractEventSource;
import io.javaoperatorsdk.operator.processing.event.source.IndexerResourceCache;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jboss.logging.Logger;

/** Releases from Kueue the pods of jobs that were deleted, for which there is no reconciliation any more. */
public final class OrphanSweeper extends AbstractEventSource<Void, StoredJob> {
    private static final Logger LOG = Logger.getLogger(OrphanSweeper.class);
    private static final long INTERVAL_SECONDS = 2;

    private final ScheduledExecutorService timer =
            Executors.newSingleThreadScheduledExecutor(Thread.ofVirtual().factory());
    private final IndexerResourceCache<StoredJob> jobs;
    private final PodCache pods;
    private final PodActions actions;

    public OrphanSweeper(IndexerResourceCache<StoredJob> jobs, PodCache pods, PodActions actions) {
        super(Void.class);
        this.jobs = jobs;
        this.pods = pods;
        this.actions = actions;
    }

    @Override
    public void start() {
        super.start();
        var _ = timer.scheduleWithFixedDelay(this::sweep, INTERVAL_SECONDS, INTERVAL_SECONDS, TimeUnit.SECONDS);
    }

    @Override
    public void stop() {
        timer.shutdownNow();
        super.stop();
    }

    @Override
    public Set<Void> getSecondaryResources(StoredJob job) {
        return Set.of();
    }

    private void sweep() {
        try {
            actions.releaseFromKueue(pods.orphans(jobs.list(job -> !job.isMarkedForDeletion())
                    .map(StoredJob::uid)
                    .collect(Collectors.toSet())));
        } catch (RuntimeException e) {
            LOG.warnf("will retry releasing the pods of deleted jobs: %s", e.getMessage());
        }
    }
}
