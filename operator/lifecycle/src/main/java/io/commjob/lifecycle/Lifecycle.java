package io.commjob.lifecycle;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.commjob.control.status.Cause;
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
 * <p>Pods are created only while Pending or Restarting, and told to run only once all of them are up. So a pod that is
 * missing in Starting or Running has certainly been lost, and is not merely late in some cache.
 */
public final class Lifecycle {
    private static final String RENDEZVOUS_MESSAGE = "the sidecars are connecting to the coordinator";

    private final JobPlan job;
    private final Instant now;
    private final JobPods pods;
    private final StatusBuilder status;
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
        this.firstCause = new FirstCause(job, status, pods);
        this.report =
                snapshot.report() != null && snapshot.report().attempt() == status.attempt ? snapshot.report() : null;
        this.obstacle = snapshot.obstacle();
        this.decision = new DecisionBuilder(now);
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
        return decision.build(status.build(job.worldSize(), pods.counts()), status.events());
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
            decision.coordinator = requireNonNull(pods.member(0));
            decision.recipients = pods.members(pod -> pod.usable() || pod.hasExitToReport(roleOf(pod)));
            decision.delete(pods.all(pod -> !pods.isMember(pod)));
        }
    }

    private void watchAttempt() {
        if (report != null
                && report.state() != Report.State.JOINING
                && report.state() != Report.State.SILENT
                && (report.state() != Report.State.FAILED || report.attached())) {
            status.observe(report, job.podCount() > 1);
        }
        if (report != null && report.state() == Report.State.SUCCEEDED) {
            status.enterWithEvent(Phase.SUCCEEDED, Reason.COMPLETED, "every rank exited with 0", false);
            return;
        }
        Optional<AttemptFailure> failure = firstCause.whileRunning(report, now);
        if (failure.isPresent()) {
            endAttempt(failure.get());
        } else if (report != null) {
            updatePhase(report);
        }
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
                List<PodPlan> notStarted = pods.plansWithout(
                        pod -> pod.appStarted() || !roleOf(pod).usesEntrypoint());
                if (notStarted.isEmpty()) {
                    status.enterWithEvent(
                            Phase.RUNNING, Reason.RANKS_RUNNING, "attempt " + status.attempt + " is running", false);
                } else {
                    explainWait(notStarted);
                }
                for (PodState pod : pods.members(member -> member.end() != null)) {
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
        decision.delete(pods.members(pod -> roleOf(pod).usesEntrypoint() && !isReusable(pod)));
        if (!decision.isDue(attemptStart())) {
            Instant start = attemptStart().truncatedTo(ChronoUnit.SECONDS);
            status.explain(
                    Reason.BACKING_OFF, "attempt " + status.attempt + " starts at " + start + lastFailureSuffix());
            return;
        }
        Predicate<PodState> healthy = this::isReusable;
        decision.delete(pods.all(pod -> !pods.isMember(pod) || !healthy.test(pod)));
        decision.create = pods.plansWithout(healthy);

        List<PodPlan> notReady = pods.plansWithout(pod -> healthy.test(pod) && pod.readyToRun(roleOf(pod)));
        List<PodState> stopping = pods.all(this::mayBeCheckpointing);
        if (!notReady.isEmpty()) {
            explainWait(notReady);
        } else if (!stopping.isEmpty()) {
            status.explain(
                    Reason.WAITING_FOR_PODS,
                    "waiting for pod " + stopping.getFirst().name() + " to stop");
        } else {
            status.enter(Phase.STARTING, Reason.RENDEZVOUS.text(), RENDEZVOUS_MESSAGE);
        }
    }

    private boolean isReusable(PodState pod) {
        CommJobStatus.Failure last = status.lastFailure;
        boolean frozen = last != null
                && last.reason().equals(Cause.Kind.LAUNCHER_FROZEN.reason())
                && pod.name().equals(last.pod());
        boolean spent = roleOf(pod).usesEntrypoint() && pod.attempt() < status.attempt;
        return pod.usable() && !pod.nodeLost() && !frozen && !spent && !status.hasOldSecret(pod);
    }

    private RolePlan roleOf(PodState member) {
        return job.pod(member.index()).role();
    }

    // The next attempt must not read a checkpoint that the last one is still writing.
    private boolean mayBeCheckpointing(PodState pod) {
        return pod.appStarted()
                && pod.end() == null
                && !pod.nodeLost()
                && pod.deletionTimestamp() != null
                && !decision.isDue(pod.deletionTimestamp());
    }

    private void explainWait(List<PodPlan> notReady) {
        Optional<Obstacle> known = Optional.ofNullable(obstacle)
                .or(() -> pods.members(PodState::usable).stream()
                        .map(PodState::obstacle)
                        .filter(Objects::nonNull)
                        .findFirst());
        if (known.isPresent()) {
            Reason reason = known.get().reason();
            status.enterWithEvent(
                    status.phase,
                    reason,
                    known.get().message(),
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
        return status.phase == Phase.RESTARTING && status.lastFailure != null
                ? ", after: " + status.lastFailure.message().lines().findFirst().orElse("")
                : "";
    }
}
