package io.commjob.controller;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.commjob.controller.apply.HostPortAllocator;
import io.commjob.controller.apply.OrphanSweeper;
import io.commjob.controller.apply.PodActions;
import io.commjob.controller.apply.Provisioner;
import io.commjob.controller.apply.SupportKeeper;
import io.commjob.controller.build.GangScheduling;
import io.commjob.controller.kube.ApiReader;
import io.commjob.controller.kube.ApiWriter;
import io.commjob.controller.metrics.JobMetrics;
import io.commjob.controller.model.Assignments;
import io.commjob.controller.model.HostPorts;
import io.commjob.controller.model.Json;
import io.commjob.controller.model.Settings;
import io.commjob.controller.model.StoredJob;
import io.commjob.controller.observe.ObservedJob;
import io.commjob.controller.observe.PodCache;
import io.commjob.controller.observe.SandboxEvents;
import io.commjob.controller.observe.SupportCache;
import io.commjob.controller.watch.AttemptEventSource;
import io.commjob.controller.watch.AttemptWatch;
import io.commjob.crds.CommJobStatus;
import io.commjob.lifecycle.Decision;
import io.commjob.lifecycle.Lifecycle;
import io.commjob.lifecycle.Obstacle;
import io.commjob.lifecycle.Reason;
import io.commjob.lifecycle.Snapshot;
import io.commjob.lifecycle.plan.InvalidJobException;
import io.commjob.lifecycle.plan.PodPlan;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.javaoperatorsdk.operator.api.config.informer.Informer;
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
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/** Observes a job, has the lifecycle decide, records the status under optimistic locking, and only then acts. */
@ControllerConfiguration(
        name = "commjob",
        generationAwareEventProcessing = false,
        informer = @Informer(informerListLimit = 50))
@Singleton
public final class JobReconciler implements Reconciler<StoredJob> {
    private static final Logger LOG = Logger.getLogger(JobReconciler.class);

    /** A large job's pods are created in rounds, so that its status stays current and a suspension acts soon. */
    private static final int MAX_PODS_PER_ROUND = 500;

    /**
     * Each reconciliation reads every pod and each change of a pod triggers one, so the cost would be quadratic in the
     * job's size. A minimum interval batches the changes, and lets the informer catch up with our own writes.
     */
    private static final Duration MIN_INTERVAL_PER_POD = Duration.ofNanos(500_000);

    private static final Duration MAX_RETRY_DELAY = Duration.ofSeconds(15);
    private static final Duration RESTORE_RETRY_DELAY = Duration.ofSeconds(5);

    private final KubernetesClient client;
    private final Settings settings;
    private final ApiWriter api;
    private final JobMetrics metrics;
    private final AttemptEventSource attempts = new AttemptEventSource();
    private final HostPortAllocator hostPorts = new HostPortAllocator();
    private final Map<ResourceID, JobState> states = new ConcurrentHashMap<>();
    private final ApiReader reader;
    private @Nullable PodCache pods;
    private @Nullable SupportCache supportObjects;

    /** What is kept for a job between reconciliations. It only saves requests: losing it changes no outcome. */
    private final class JobState {
        final String uid;
        final SupportKeeper support = new SupportKeeper(api, reader, settings);
        final Provisioner provisioner = new Provisioner(api, reader, settings, support);
        final SandboxEvents sandboxEvents = new SandboxEvents(client);
        Instant notBefore = Instant.MIN;
        int failuresInARow;
        private @Nullable Obstacle createError;
        private @Nullable Obstacle restoreError;

        JobState(String uid) {
            this.uid = uid;
        }

        @Nullable Obstacle obstacle() {
            return createError != null ? createError : restoreError != null ? restoreError : sandboxEvents.obstacle();
        }

        Duration nextRetryDelay() {
            return Duration.ofMillis(Math.min(500L << Math.min(failuresInARow++, 10), MAX_RETRY_DELAY.toMillis()));
        }
    }

    JobReconciler(KubernetesClient client, Settings settings, ApiWriter api, JobMetrics metrics) {
        this.client = client;
        this.settings = settings;
        this.api = api;
        this.reader = new ApiReader(client);
        this.metrics = metrics;
    }

    @Override
    public List<EventSource<?, StoredJob>> prepareEventSources(EventSourceContext<StoredJob> context) {
        pods = new PodCache(context);
        supportObjects = new SupportCache(context, settings);
        List<EventSource<?, StoredJob>> sources = new ArrayList<>(supportObjects.sources());
        sources.addAll(List.of(
                pods.source, attempts, new OrphanSweeper(context.getPrimaryCache(), pods, new PodActions(api))));
        return sources;
    }

    @Override
    public UpdateControl<StoredJob> reconcile(StoredJob job, Context<StoredJob> context) {
        ResourceID id = ResourceID.fromResource(job);
        if (job.isMarkedForDeletion()) {
            forget(id);
            return UpdateControl.noUpdate();
        }
        JobState known = states.get(id);
        if (known != null && !known.uid.equals(job.uid())) {
            forget(id);
        }
        JobState state = states.computeIfAbsent(id, _ -> new JobState(job.uid()));
        if (Instant.now().isBefore(state.notBefore)) {
            return UpdateControl.<StoredJob>noUpdate().rescheduleAfter(until(state.notBefore));
        }
        Optional<Duration> requeue;
        try {
            requeue = step(job, context, state);
        } catch (KubernetesClientException e) {
            // After a conflict, the informer will deliver a newer version of the job.
            if (e.getCode() != HttpURLConnection.HTTP_CONFLICT && e.getCode() != HttpURLConnection.HTTP_NOT_FOUND) {
                LOG.warnf("%s/%s: will retry: %s", job.namespace(), job.name(), e.getMessage());
            }
            requeue = Optional.of(state.nextRetryDelay());
        }
        if (context.getPrimaryCache().get(id).isEmpty()) {
            // The job was deleted during this step, which may have registered its metrics again.
            forget(id);
        }
        UpdateControl<StoredJob> done = UpdateControl.noUpdate();
        return requeue.map(done::rescheduleAfter).orElse(done);
    }

    /** Drops the state, polls, ports and metrics of a deleted job. */
    void forget(ResourceID id) {
        states.remove(id);
        attempts.forget(id);
        hostPorts.release(id);
        metrics.forget(id);
    }

    /** Returns when to reconcile again even if nothing changes. */
    private Optional<Duration> step(StoredJob stored, Context<StoredJob> context, JobState state) {
        ResourceID id = ResourceID.fromResource(stored);
        Instant now = Instant.now();
        long generation = stored.getMetadata().getGeneration();
        CommJobStatus known =
                stored.getStatus() == null ? null : Assignments.review(stored.getStatus(), generation, settings);
        ObservedJob job;
        try {
            job = ObservedJob.of(
                    stored,
                    stored.plan(),
                    known == null ? null : known.assigned(),
                    requireNonNull(pods).of(stored));
        } catch (InvalidJobException e) {
            Decision refusal = Lifecycle.refuse(stored.getStatus(), generation, String.valueOf(e.getMessage()), now);
            record(stored, refusal.status(), context, now);
            refusal.events().forEach(event -> api.recordEvent(stored, event));
            return Optional.empty();
        }

        // Wait for the first poll: after the operator restarts, a failure that the sidecars recorded must be seen
        // before the pod failures that it caused.
        Optional<AttemptWatch> watch = attempts.watch(id, job, stored.getStatus());
        if (watch.isPresent() && !watch.get().hasPolled()) {
            return Optional.empty();
        }
        boolean sandboxPending = state.sandboxEvents.check(job.pods().values(), now);
        boolean needsSupport = known != null
                && known.assigned() != null
                && !requireNonNull(known.phase()).terminal()
                && !job.pods().isEmpty();
        Set<String> lost = new HashSet<>();
        if (known != null && needsSupport) {
            lost.addAll(requireNonNull(supportObjects).missing(stored));
            if (state.support.isSecretLost(stored, known, !lost.isEmpty(), now)) {
                lost.add(SupportKeeper.SECRETS);
                known = Assignments.withNewSecret(known);
            }
        }
        Decision decision = Lifecycle.decide(
                new Snapshot(
                        job.plan(),
                        generation,
                        known,
                        job.states(),
                        watch.map(AttemptWatch::report).orElse(null),
                        state.obstacle()),
                now);

        CommJobStatus status =
                decision.create().isEmpty() ? decision.status() : assign(job, decision.status(), context);
        if (known != null && !Objects.equals(status.lastFailure(), known.lastFailure())) {
            watch.flatMap(AttemptWatch::failureRecord).ifPresent(record -> state.support.keepFailure(stored, record));
        }
        record(stored, status, context, now);
        attempts.watch(id, job, status);
        try {
            new PodActions(api).apply(job, decision);
        } finally {
            decision.events().forEach(event -> api.recordEvent(stored, event));
        }
        if (decision.deleteJob()) {
            api.delete(stored);
        }

        Optional<Duration> recheck =
                needsSupport ? Optional.of(restore(stored, status, lost, state)) : Optional.empty();
        Optional<Duration> retry = create(job, status, decision.create(), state);
        state.notBefore =
                Instant.now().plus(MIN_INTERVAL_PER_POD.multipliedBy(job.plan().podCount()));
        return Stream.of(
                        retry,
                        recheck,
                        Optional.ofNullable(decision.wakeAt()).map(JobReconciler::until),
                        Optional.of(SandboxEvents.READ_INTERVAL).filter(_ -> sandboxPending))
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

    /** Returns when to look again. */
    private static Duration restore(StoredJob job, CommJobStatus status, Set<String> lost, JobState state) {
        Obstacle before = state.restoreError;
        state.restoreError = state.support.restore(job, status, lost);
        if ((before == null) != (state.restoreError == null)) {
            return Duration.ZERO;
        }
        return before == null ? SupportKeeper.SECRET_CHECK_INTERVAL : RESTORE_RETRY_DELAY;
    }

    /** Returns when to try again, if something could not be created. */
    private Optional<Duration> create(ObservedJob job, CommJobStatus status, List<PodPlan> wanted, JobState state) {
        List<PodPlan> missing = new GangScheduling(job.stored(), job.plan(), status)
                .creatableNow(wanted, job.pods().values());
        Obstacle before = state.createError;
        state.createError = missing.isEmpty()
                ? null
                : state.provisioner.create(
                        job, status, missing.subList(0, Math.min(missing.size(), MAX_PODS_PER_ROUND)));
        if (state.createError == null) {
            state.failuresInARow = 0;
        }
        Reason oldReason = before == null ? null : before.reason();
        Reason newReason = state.createError == null ? null : state.createError.reason();
        if (oldReason != newReason) {
            return Optional.of(Duration.ZERO);
        }
        return newReason == null ? Optional.empty() : Optional.of(state.nextRetryDelay());
    }

    private CommJobStatus assign(ObservedJob job, CommJobStatus status, Context<StoredJob> context) {
        CommJobStatus.Assignment assigned = requireNonNullElse(status.assigned(), Assignments.first(settings));
        if (assigned.firstHostPort() != null || job.plan().roles().stream().noneMatch(HostPorts::needed)) {
            return status.withAssigned(assigned);
        }
        int firstPort =
                hostPorts.allocate(job.stored(), context.getPrimaryCache().list());
        return status.withAssigned(Assignments.withHostPort(assigned, firstPort));
    }
}
