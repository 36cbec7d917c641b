package io.commjob.lifecycle;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.commjob.control.status.Cause;
import io.commjob.control.support.MessageFormat;
import io.commjob.crds.CommJobStatus;
import io.commjob.crds.Phase;
import io.commjob.lifecycle.plan.JobPlan;
import io.commjob.lifecycle.plan.PodPlan;
import io.commjob.lifecycle.plan.RolePlan;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A job's state machine, as a pure function.
 *
 * <pre>
 * Pending ──▶ Starting ──▶ Running ──▶ Succeeded       any of the four may go to Failed,
 *    │          ▲  │          │                        or to Suspended and from there to Pending
 *    └──▶ Restarting ◀────────┘
 * </pre>
 *
 * <p>An attempt begins only once all of its pods are up. So one of them that is missing in Starting or Running has
 * certainly been lost, and is not merely late in some cache. A resize goes through Restarting, and the next stage of
 * roles begins at Pending.
 */
public final class Lifecycle {
    private static final String RENDEZVOUS_MESSAGE = "the sidecars are connecting to the coordinator";

    private final JobPlan job;
    private final Instant now;
    private final JobPods pods;
    private final StatusBuilder status;
    private final Membership membership;
    private final NodeHistory nodes;
    private final PodSupply supply;
    private final FirstCause firstCause;
    private final @Nullable Report report;
    private final @Nullable Obstacle obstacle;
    private final DecisionBuilder decision;
    private final Duration maxBackOff;

    private Lifecycle(Snapshot snapshot, Instant now, Duration maxBackOff) {
        this.maxBackOff = maxBackOff;
        this.job = snapshot.job();
        this.now = now;
        this.pods = new JobPods(job, snapshot.pods());
        this.status = new StatusBuilder(snapshot.status(), snapshot.generation(), now);
        this.decision = new DecisionBuilder(now);
        this.membership = new Membership(job, pods, snapshot.status(), now, decision);
        this.nodes = new NodeHistory(job, snapshot.status());
        this.supply = new PodSupply(job, status, pods, membership, nodes, decision);
        this.firstCause = new FirstCause(job, status, pods, membership);
        this.report =
                snapshot.report() != null && snapshot.report().attempt() == status.attempt ? snapshot.report() : null;
        this.obstacle = snapshot.obstacle();
    }

    /** Call it again whenever the snapshot changes, and at the decision's {@code wakeAt}. */
    public static Decision decide(Snapshot snapshot, Instant now) {
        return decide(snapshot, now, BackOff.MAX_DELAY);
    }

    /** Like {@link #decide(Snapshot, Instant)}, with another limit on the back-off before a restart. */
    public static Decision decide(Snapshot snapshot, Instant now, Duration maxBackOff) {
        return new Lifecycle(snapshot, now.truncatedTo(ChronoUnit.MILLIS), maxBackOff).run();
    }

    /** The decision for a stored job whose spec cannot be read. */
    public static Decision refuse(@Nullable CommJobStatus recorded, long generation, String why, Instant now) {
        StatusBuilder status = new StatusBuilder(recorded, generation, now.truncatedTo(ChronoUnit.MILLIS));
        if (!status.phase.terminal()) {
            status.fail(Reason.INVALID_SPEC, why);
        }
        return new DecisionBuilder(now).build(status.build(0, null), status.events());
    }

    private Decision run() {
        if (!status.phase.terminal()) {
            advance();
        }
        if (status.phase.terminal()) {
            CleanUp.plan(job, pods, status.phase, requireNonNullElse(status.completionTime, now), decision);
        }
        status.membership = membership.status();
        status.nodes = nodes.status();
        return decision.build(status.build(membership.worldSize(), pods.counts()), status.events());
    }

    private void advance() {
        status.observeMissing(obstacle);
        // Check the attempt first: a suspension or deadline that is observed at the same time must not hide its end.
        if (attemptStarted()) {
            watchAttempt();
        }
        if (status.phase.terminal()) {
            return;
        }
        if (job.policy().suspend()
                || (status.phase == Phase.SUSPENDED
                        && !pods.all(pod -> !pod.terminating()).isEmpty())) {
            suspend();
            return;
        }
        if (status.phase == Phase.SUSPENDED) {
            status.suspended(false);
            status.enterWithEvent(Phase.PENDING, Reason.RESUMED, "the job was resumed", false);
        }
        if (status.startTime == null) {
            status.startTime = now;
            status.attemptStartTime = now;
        }
        if (hasPassed(status.startTime, job.policy().activeDeadline())) {
            status.fail(Reason.DEADLINE_EXCEEDED, "the job was active for longer than activeDeadlineSeconds");
            return;
        }
        if (status.phase != Phase.RUNNING
                && hasPassed(attemptStart(), job.policy().startupDeadline())) {
            status.fail(
                    Reason.STARTUP_DEADLINE_EXCEEDED,
                    "the job did not start within startupDeadlineSeconds: " + status.message());
            return;
        }
        if (!attemptStarted()) {
            prepareAttempt();
        }
        if (attemptStarted()) {
            decision.coordinator = requireNonNull(pods.at(membership.members().getFirst()));
            decision.recipients = members(pod -> pod.usable() || pod.hasExitToReport(pods.roleOf(pod)));
            decision.places = membership.places(role -> awaitedBy(role).isPresent());
            supply.replaceUnfitSpares();
        }
        supply.stopFinishedRoles();
    }

    private void watchAttempt() {
        if (report != null
                && report.state() != Report.State.JOINING
                && report.state() != Report.State.SILENT
                && (report.state() != Report.State.FAILED || report.attached())) {
            status.observe(report, membership.members().size() > 1);
        }
        if (report != null) {
            status.observeWorlds(report);
        }
        if (report != null && report.state() == Report.State.SUCCEEDED) {
            completeStage();
            return;
        }
        Optional<AttemptFailure> failure = firstCause.whileRunning(report, now);
        if (failure.isPresent()) {
            if (!isDraining()) {
                endAttempt(failure.get());
            }
        } else if (report != null) {
            updatePhase(report);
            if (report.state() == Report.State.RUNNING && !job.policy().suspend()) {
                membership.dueResize(supply::isReady).ifPresent(this::resize);
            }
        }
    }

    /** The sidecars see the end of a deleted pod's ranks seconds before its kubelet does, and a spare is waiting. */
    private boolean isDraining() {
        return job.isFlexible()
                && report != null
                && (report.state() == Report.State.RUNNING || report.state() == Report.State.DRAINING)
                && pods.at(membership.members().getFirst()) != null
                && !members(supply::mayBeCheckpointing).isEmpty();
    }

    private boolean hasDrained() {
        return job.isFlexible()
                && report != null
                && report.state() == Report.State.FAILED
                && report.cause() != null
                && report.cause().kind() == Cause.Kind.TERMINATED;
    }

    private void completeStage() {
        List<String> succeeded = membership.activeRoles().stream()
                .filter(role -> !role.sequence().helper())
                .map(RolePlan::name)
                .toList();
        String message = job.isFlexible()
                ? "every rank of " + MessageFormat.list(succeeded) + " exited with 0"
                : "every rank exited with 0";
        if (membership.completeStage()) {
            status.enterWithEvent(Phase.SUCCEEDED, Reason.COMPLETED, message, false);
        } else {
            beginNextAttempt(Phase.PENDING, Reason.ROLES_COMPLETED, message);
        }
    }

    /** The next order, or the deletion of a pod, gives the running ranks SIGTERM and their grace period. */
    private void resize(String change) {
        beginNextAttempt(Phase.RESTARTING, Reason.RESIZING, change);
    }

    private void beginNextAttempt(Phase phase, Reason reason, String message) {
        status.attempt++;
        status.attemptStartTime = now;
        status.enterWithEvent(phase, reason, message, false);
    }

    /** A role that this one still waits for. */
    private Optional<String> awaitedBy(RolePlan role) {
        boolean running =
                report != null && report.attempt() == status.attempt && report.state() == Report.State.RUNNING;
        List<String> unstarted = running ? requireNonNull(report).unstartedRoles() : List.of();
        return job.roles().stream()
                .filter(other -> role.sequence().awaitsReady().contains(other.name()))
                .filter(other -> !running
                        || (unstarted.contains(role.name())
                                && (unstarted.contains(other.name())
                                        || !membership.membersOf(other).stream()
                                                .allMatch(index -> pods.has(index, PodState::appReady)))))
                .map(RolePlan::name)
                .findFirst();
    }

    private List<PodState> members(Predicate<PodState> test) {
        return pods.current(pod -> membership.contains(pod) && test.test(pod));
    }

    private void updatePhase(Report current) {
        switch (current.state()) {
            case JOINING -> {
                if (status.phase == Phase.STARTING) {
                    String detail = current.detail();
                    status.explain(Reason.RENDEZVOUS, detail.isEmpty() ? RENDEZVOUS_MESSAGE : detail);
                }
            }
            case RUNNING -> {
                List<PodPlan> notStarted =
                        members(pod -> !pod.appStarted() && pods.roleOf(pod).usesEntrypoint()).stream()
                                .map(pod -> job.pod(pod.index()))
                                .toList();
                Optional<String> held = membership.activeRoles().stream()
                        .flatMap(role -> awaitedBy(role)
                                .map(other -> "role " + role.name() + " waits for role " + other + " to be ready")
                                .stream())
                        .findFirst();
                if (held.isPresent()) {
                    status.explain(Reason.WAITING_FOR_ROLE, held.get());
                } else if (notStarted.isEmpty()) {
                    status.enterWithEvent(
                            Phase.RUNNING,
                            Reason.RANKS_RUNNING,
                            "attempt " + status.attempt + " is running" + shortfall(),
                            false);
                } else {
                    explainWait(notStarted);
                }
                for (PodState pod : members(member -> member.end() != null)) {
                    decision.wakeAt(requireNonNull(pod.end()).time().plus(FirstCause.POD_STATUS_TIMEOUT));
                }
            }
            case SILENT -> status.enterWithEvent(status.phase, Reason.COORDINATOR_UNREACHABLE, current.detail(), true);
            case DRAINING, FAILED, SUCCEEDED ->
                decision.wakeAt(current.received().plus(FirstCause.POD_STATUS_TIMEOUT));
        }
    }

    private void endAttempt(AttemptFailure failure) {
        status.recordFailure(failure);
        decision.stderr = failure.stderr();
        membership.stopWaiting();
        pods.all(pod -> pod.name().equals(failure.pod())).stream()
                .findFirst()
                .flatMap(pod -> nodes.blame(pod.node(), failure))
                .ifPresent(message -> status.event(true, Reason.NODE_AVOIDED.text(), message));
        Duration lasted = Duration.between(attemptStart(), now);
        // Waiting for a node or an image is no sign of health.
        forgetOldRestarts(status.phase == Phase.RUNNING ? lasted : Duration.ZERO);
        boolean counted = failure.action() == AttemptFailure.Action.COUNT;
        int earlier = counted ? status.restarts : status.disruptions;
        int limit = counted ? job.policy().backoffLimit() : job.policy().disruptionLimit();
        boolean fatal = failure.action() == AttemptFailure.Action.FAIL_JOB;
        if (fatal || earlier >= limit) {
            String limitNote = fatal || (counted && earlier == 0)
                    ? ""
                    : " (" + (counted ? "backoffLimit" : "disruptionLimit") + " of " + limit + " reached)";
            status.enter(Phase.FAILED, failure.reason(), failure.message() + limitNote);
            status.event(true, failure.reason(), failure.message() + limitNote);
            return;
        }
        Duration delay = BackOff.delay(earlier, lasted);
        status.restarts += counted ? 1 : 0;
        status.disruptions += counted ? 0 : 1;
        status.attempt++;
        status.attemptStartTime = now.plus(delay.compareTo(maxBackOff) < 0 ? delay : maxBackOff);
        status.enter(Phase.RESTARTING, failure.reason(), failure.message());
        status.event(true, failure.reason(), failure.message() + "; restarting as attempt " + status.attempt);
    }

    private void forgetOldRestarts(Duration ranFor) {
        Duration resetAfter = job.policy().resetAfter();
        if (resetAfter != null && ranFor.compareTo(resetAfter) >= 0) {
            status.restarts = 0;
        }
        if (ranFor.compareTo(BackOff.RESET_AFTER) >= 0) {
            status.disruptions = 0;
        }
    }

    private void prepareAttempt() {
        if (obstacle != null && obstacle.reason() == Reason.INVALID_SPEC) {
            status.fail(Reason.INVALID_SPEC, obstacle.message());
            return;
        }
        firstCause.whilePreparing().ifPresent(this::endAttempt);
        if (status.phase.terminal()) {
            return;
        }
        // Nothing else stops the ranks of an app that has no launcher.
        decision.delete(pods.current(pod -> pods.roleOf(pod).usesEntrypoint() && !supply.isReusable(pod)));
        if (!decision.isDue(attemptStart())) {
            Instant start = attemptStart().truncatedTo(ChronoUnit.SECONDS);
            status.explain(
                    Reason.BACKING_OFF, "attempt " + status.attempt + " starts at " + start + lastFailureSuffix());
            return;
        }
        supply.replaceUnfit();
        Optional<List<Integer>> chosen = membership.choose(supply::isReady);
        List<PodState> stopping = hasDrained() ? List.of() : pods.all(supply::mayBeCheckpointing);
        if (chosen.isEmpty()) {
            explainWait(membership.wanted().stream()
                    .filter(plan -> !supply.isReady(plan.index()))
                    .toList());
        } else if (!stopping.isEmpty()) {
            status.explain(
                    Reason.WAITING_FOR_PODS,
                    "waiting for pod " + stopping.getFirst().name() + " to stop");
        } else {
            membership.begin(chosen.get());
            status.enter(Phase.STARTING, Reason.RENDEZVOUS.text(), RENDEZVOUS_MESSAGE);
        }
    }

    private String shortfall() {
        return job.elasticRole()
                .filter(membership.activeRoles()::contains)
                .filter(role -> membership.membersOf(role).size() < role.pods())
                .map(role -> " with %d of the %d pods of role %s"
                        .formatted(membership.membersOf(role).size(), role.pods(), role.name()))
                .orElse("");
    }

    private void explainWait(List<PodPlan> notReady) {
        Optional<Obstacle> known = Optional.ofNullable(obstacle)
                .or(() -> pods.current(PodState::usable).stream()
                        .map(PodState::obstacle)
                        .filter(Objects::nonNull)
                        .findFirst());
        if (known.isPresent()) {
            Reason reason = known.get().reason();
            status.enterWithEvent(
                    status.phase,
                    reason,
                    known.get().message()
                            + (reason == Reason.UNSCHEDULABLE
                                            && !nodes.avoided().isEmpty()
                                    ? " The job avoids " + MessageFormat.list(nodes.avoided()) + "."
                                    : ""),
                    reason != Reason.SCHEDULING_GATED && reason != Reason.WAITING_FOR_PODS);
        } else {
            String others = notReady.size() == 1 ? "" : " and " + (notReady.size() - 1) + " more";
            status.explain(
                    Reason.WAITING_FOR_PODS,
                    "waiting for pod " + notReady.getFirst().hostName() + others + " to start" + lastFailureSuffix());
        }
    }

    private void suspend() {
        if (status.startTime != null
                && (attemptStarted()
                        || !pods.all(pod -> pod.attempt() == status.attempt).isEmpty())) {
            status.attempt++;
        }
        status.startTime = null;
        status.attemptStartTime = null;
        status.assigned = null;
        membership.stopWaiting();
        status.observeMissing(null);
        status.suspended(true);
        status.enterWithEvent(Phase.SUSPENDED, Reason.SUSPENDED, "the job is suspended", false);
        decision.delete(pods.all(pod -> true));
    }

    private boolean attemptStarted() {
        return status.phase == Phase.STARTING || status.phase == Phase.RUNNING;
    }

    private Instant attemptStart() {
        return requireNonNullElse(status.attemptStartTime, now);
    }

    private boolean hasPassed(Instant start, @Nullable Duration limit) {
        return limit != null && decision.isDue(start.plus(limit));
    }

    private String lastFailureSuffix() {
        return status.phase == Phase.RESTARTING
                        && status.lastFailure != null
                        && status.lastFailure.attempt() == status.attempt - 1
                ? ", after: " + status.lastFailure.message().lines().findFirst().orElse("")
                : "";
    }
}
