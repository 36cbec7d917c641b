package io.commjob.controller;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.commjob.crds.CommJobStatus;
import io.commjob.lifecycle.Decision;
import io.commjob.lifecycle.InvalidJobException;
import io.commjob.lifecycle.Lifecycle;
import io.commjob.lifecycle.Obstacle;
import io.commjob.lifecycle.PodPlan;
import io.commjob.lifecycle.Reason;
import io.commjob.lifecycle.Snapshot;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import jakarta.inject.Singleton;
import java.net.HttpURLConnection;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** Observes a job, has the lifecycle decide, records the status under optimistic locking, and only then acts. */
@ControllerConfiguration(name = "commjob", generationAwareEventProcessing = false)
@Singleton
public final class JobReconciler implements Reconciler<StoredJob> {
    private static final Logger LOG = Logger.getLogger(JobReconciler.class);

    /** A large job is created in rounds, so that its status keeps up and a suspension is soon obeyed. */
    private static final int PODS_PER_ROUND = 500;

    /**
     * Each reconciliation reads every pod, and each pod's change asks for one, so the cost would grow with the square of
     * the job's size. A rest in between gathers the changes, and lets the informer catch up with our own writes.
     */
    private static final Duration REST_PER_POD = Duration.ofNanos(500_000);

    private final Settings settings;
    private final ApiWriter api;
    private final Provisioner provisioner;
    private final PodActions podActions;
    private final SandboxEvents sandboxEvents;
    private final JobMetrics metrics;
    private final Coordinators coordinators = new Coordinators();
    private final Map<ResourceID, JobMemory> memories = new ConcurrentHashMap<>();
    private @Nullable PodCache pods;

    JobReconciler(
            Settings settings,
            ApiWriter api,
            Provisioner provisioner,
            PodActions podActions,
            SandboxEvents sandboxEvents,
            JobMetrics metrics) {
        this.settings = settings;
        this.api = api;
        this.provisioner = provisioner;
        this.podActions = podActions;
        this.sandboxEvents = sandboxEvents;
        this.metrics = metrics;
    }

    @Override
    public List<EventSource<?, StoredJob>> prepareEventSources(EventSourceContext<StoredJob> context) {
        pods = new PodCache(context);
        return List.of(pods.source, coordinators);
    }

    @Override
    public UpdateControl<StoredJob> reconcile(StoredJob job, Context<StoredJob> context) {
        ResourceID id = ResourceID.fromResource(job);
        JobMemory known = memories.get(id);
        boolean gone = job.isMarkedForDeletion();
        if (gone || (known != null && !known.uid.equals(job.uid()))) {
            forget(id);
        }
        if (gone) {
            return UpdateControl.noUpdate();
        }
        JobMemory memory = memories.computeIfAbsent(id, _ -> new JobMemory(job.uid()));
        if (Instant.now().isBefore(memory.restsUntil)) {
            return UpdateControl.<StoredJob>noUpdate().rescheduleAfter(until(memory.restsUntil));
        }
        Optional<Duration> again;
        try {
            again = step(job, context, memory);
        } catch (KubernetesClientException e) {
            // A conflict means that a newer version of the job is on its way.
            if (e.getCode() != HttpURLConnection.HTTP_CONFLICT && e.getCode() != HttpURLConnection.HTTP_NOT_FOUND) {
                LOG.warnf("%s/%s: will retry: %s", job.namespace(), job.name(), e.getMessage());
            }
            again = Optional.of(memory.failed());
        }
        if (context.getPrimaryCache().get(id).isEmpty()) {
            // It was deleted meanwhile, and this step may have brought its series back.
            forget(id);
        }
        UpdateControl<StoredJob> done = UpdateControl.noUpdate();
        return again.map(done::rescheduleAfter).orElse(done);
    }

    /** Drops all that is held for a job that is gone. */
    void forget(ResourceID id) {
        memories.remove(id);
        coordinators.forget(id);
        metrics.forget(id);
    }

    /** Returns when to look at the job again even if nothing changes. */
    private Optional<Duration> step(StoredJob stored, Context<StoredJob> context, JobMemory memory) {
        ResourceID id = ResourceID.fromResource(stored);
        Instant now = Instant.now();
        long generation = stored.getMetadata().getGeneration();
        ObservedJob job;
        try {
            job = ObservedJob.of(stored, stored.plan(), requireNonNull(pods).of(stored));
        } catch (InvalidJobException e) {
            Decision refusal = Lifecycle.refuse(stored.getStatus(), generation, e.getMessage(), now);
            record(stored, refusal.status(), context, now);
            refusal.events().forEach(event -> api.announce(stored, event));
            return Optional.empty();
        }

        // After the operator's own restart, a failure that the sidecars hold comes before whatever the pods show since.
        Optional<AttemptWatch> watch = coordinators.follow(id, job, stored.getStatus());
        if (watch.isPresent() && !watch.get().hasAsked()) {
            return Optional.empty();
        }
        boolean sandboxPending = sandboxEvents.check(job.pods().values(), memory, now);
        Obstacle obstacle = memory.obstacle != null ? memory.obstacle : memory.sandboxObstacle;
        Decision decision = Lifecycle.decide(
                new Snapshot(
                        job.plan(),
                        generation,
                        stored.getStatus(),
                        job.states(),
                        watch.map(AttemptWatch::report).orElse(null),
                        obstacle),
                now);

        CommJobStatus status =
                decision.create().isEmpty() ? decision.status() : assign(job, decision.status(), memory, context);
        record(stored, status, context, now);
        coordinators.follow(id, job, status);
        try {
            podActions.apply(job, decision);
        } finally {
            decision.events().forEach(event -> api.announce(stored, event));
        }
        if (decision.deleteJob()) {
            api.delete(stored);
        }

        Optional<Duration> retry = create(job, status, decision.create(), memory);
        memory.restsUntil =
                Instant.now().plus(REST_PER_POD.multipliedBy(job.plan().podCount()));
        return Stream.of(
                        retry,
                        Optional.ofNullable(decision.wakeAt()).map(JobReconciler::until),
                        Optional.of(SandboxEvents.PERIOD).filter(_ -> sandboxPending))
                .flatMap(Optional::stream)
                .min(Comparator.naturalOrder());
    }

    private static Duration until(Instant time) {
        Duration left = Duration.between(Instant.now(), time).plusMillis(1);
        return left.isNegative() ? Duration.ZERO : left;
    }

    private void record(StoredJob job, CommJobStatus status, Context<StoredJob> context, Instant now) {
        if (!status.equals(job.getStatus())) {
            context.resourceOperations()
                    .updatePrimaryStatus(new StoredJob(job.getMetadata(), Json.newObject(), status));
        }
        metrics.observe(ResourceID.fromResource(job), job.getStatus(), status, now);
    }

    /** Returns when to try again, if something stood in the way. */
    private Optional<Duration> create(ObservedJob job, CommJobStatus status, List<PodPlan> wanted, JobMemory memory) {
        List<PodPlan> missing = new Gang(job.stored(), job.plan(), status)
                .withRoomFor(wanted, job.pods().values());
        Obstacle before = memory.obstacle;
        memory.obstacle = missing.isEmpty()
                ? null
                : provisioner.create(job, status, missing.subList(0, Math.min(missing.size(), PODS_PER_ROUND)), memory);
        if (memory.obstacle == null) {
            memory.succeeded();
        }
        Reason was = before == null ? null : before.reason();
        Reason is = memory.obstacle == null ? null : memory.obstacle.reason();
        if (was != is) {
            return Optional.of(Duration.ZERO);
        }
        return is == null ? Optional.empty() : Optional.of(memory.failed());
    }

    private CommJobStatus assign(ObservedJob job, CommJobStatus status, JobMemory memory, Context<StoredJob> context) {
        CommJobStatus.Assignment assigned =
                requireNonNullElse(status.assigned(), new CommJobStatus.Assignment(settings.sidecarImage(), null));
        if (assigned.firstHostPort() != null || job.plan().roles().stream().noneMatch(HostPorts::needed)) {
            return status.withAssigned(assigned);
        }
        synchronized (memories) {
            Stream<Integer> recorded = context.getPrimaryCache()
                    .list()
                    .map(StoredJob::getStatus)
                    .filter(Objects::nonNull)
                    .map(CommJobStatus::assigned)
                    .filter(Objects::nonNull)
                    .map(CommJobStatus.Assignment::firstHostPort);
            Stream<Integer> promised = memories.values().stream().map(other -> other.firstHostPort);
            memory.firstHostPort = HostPorts.choose(
                    job.stored().uid(),
                    Stream.concat(recorded, promised).filter(Objects::nonNull).collect(Collectors.toSet()));
            return status.withAssigned(new CommJobStatus.Assignment(assigned.sidecarImage(), memory.firstHostPort));
        }
    }
}
