package io.commjob.lifecycle;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.commjob.crds.CommJobStatus;
import io.commjob.crds.Phase;
import io.commjob.lifecycle.plan.JobPlan;
import io.commjob.lifecycle.plan.PodPlan;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The rules of a job's life, as a pure function.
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
    private final JobPlan job;
    private final Instant now;
    private final Roster roster;
    private final StatusDraft status;
    private final FirstCause firstCause;
    private final @Nullable Report report;
    private final @Nullable Obstacle obstacle;
    private final Actions actions;
    private final Duration longestBackOff;

    private Lifecycle(Snapshot snapshot, Instant now, Duration longestBackOff) {
        this.longestBackOff = longestBackOff;
        this.job = snapshot.job();
        this.now = now;
        this.roster = new Roster(job, snapshot.pods());
        this.status = new StatusDraft(snapshot.status(), snapshot.generation(), now);
        this.firstCause = new FirstCause(job, status, roster);
        this.report =
                snapshot.report() != null && snapshot.report().attempt() == status.attempt ? snapshot.report() : null;
        this.obstacle = snapshot.obstacle();
        this.actions = new Actions(now);
    }

    /** Call it again whenever the snapshot changes, and at the decision's {@code wakeAt}. */
    public static Decision decide(Snapshot snapshot, Instant now) {
        return decide(snapshot, now, BackOff.LONGEST);
    }

    /** The same, with another limit on the wait before a restart. */
    public static Decision decide(Snapshot snapshot, Instant now, Duration longestBackOff) {
        return new Lifecycle(snapshot, now.truncatedTo(ChronoUnit.MILLIS), longestBackOff).run();
    }

    /** The decision for a stored job whose spec cannot be read. */
    public static Decision refuse(@Nullable CommJobStatus recorded, long generation, String why, Instant now) {
        StatusDraft status = new StatusDraft(recorded, generation, now.truncatedTo(ChronoUnit.MILLIS));
        if (!status.phase.terminal()) {
            status.fail(Reason.INVALID_SPEC, why);
        }
        return new Actions(now).with(status.build(0, null), status.events());
    }

    private Decision run() {
        if (!status.phase.terminal()) {
            advance();
        }
        if (status.phase.terminal()) {
            CleanUp.plan(job, roster, status.phase, requireNonNullElse(status.completionTime, now), actions);
        }
        return actions.with(status.build(job.worldSize(), roster.counts()), status.events());
    }

    private void advance() {
        // An attempt's own end comes first: it is not undone by a suspension or a deadline that the operator sees with
        // it.
        if (hasOrders()) {
            watchAttempt();
        }
        if (status.phase.terminal()) {
            return;
        }
        if (job.policy().suspend()
                || (status.phase == Phase.SUSPENDED
                        && !roster.all(pod -> !pod.terminating()).isEmpty())) {
            suspend();
            return;
        }
        if (status.phase == Phase.SUSPENDED) {
            status.suspended(false);
            status.announce(Phase.PENDING, Reason.RESUMED, "the job was resumed", false);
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
        if (!hasOrders()) {
            prepareAttempt();
        }
        if (hasOrders()) {
            actions.tell(
                    new Decision.Run(status.attempt, requireNonNull(roster.member(0))),
                    roster.members(PodState::usable));
            actions.delete(roster.all(pod -> !roster.isMember(pod)));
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
            status.announce(Phase.SUCCEEDED, Reason.COMPLETED, "every rank exited with 0", false);
            return;
        }
        Optional<Ending> ending = firstCause.whileRunning(report, now);
        if (ending.isPresent()) {
            endAttempt(ending.get());
        } else if (report != null) {
            follow(report);
        }
    }

    private void follow(Report news) {
        switch (news.state()) {
            case JOINING -> {
                if (status.phase == Phase.STARTING) {
                    status.enter(
                            Phase.STARTING,
                            Reason.RENDEZVOUS,
                            news.detail().isEmpty() ? "the sidecars are meeting" : news.detail());
                }
            }
            case RUNNING ->
                status.announce(
                        Phase.RUNNING, Reason.RANKS_RUNNING, "attempt " + status.attempt + " is running", false);
            case SILENT -> status.announce(status.phase, Reason.COORDINATOR_UNREACHABLE, news.detail(), true);
            case DRAINING, FAILED, SUCCEEDED -> actions.wakeAt(news.received().plus(FirstCause.POD_STATUS_PATIENCE));
        }
    }

    private void endAttempt(Ending ending) {
        status.recordFailure(ending);
        boolean counted = ending.cost() == Ending.Cost.ONE_RESTART;
        if (ending.cost() == Ending.Cost.THE_JOB
                || (counted && status.restarts >= job.policy().backoffLimit())) {
            String spent = counted && status.restarts > 0
                    ? " (backoffLimit of " + job.policy().backoffLimit() + " reached)"
                    : "";
            status.enter(Phase.FAILED, ending.reason(), ending.message() + spent);
            status.event(true, ending.reason(), ending.message() + spent);
            return;
        }
        Duration delay =
                counted ? BackOff.delay(status.restarts, Duration.between(attemptStart(), now)) : Duration.ZERO;
        status.restarts += counted ? 1 : 0;
        status.attempt++;
        status.attemptStartTime = now.plus(delay.compareTo(longestBackOff) < 0 ? delay : longestBackOff);
        status.enter(Phase.RESTARTING, ending.reason(), ending.message());
        status.event(true, ending.reason(), ending.message() + "; restarting as attempt " + status.attempt);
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
        if (!actions.hasCome(attemptStart())) {
            status.enter(
                    status.phase,
                    Reason.BACKING_OFF,
                    "attempt " + status.attempt + " starts at " + attemptStart().truncatedTo(ChronoUnit.SECONDS)
                            + lastCause());
            return;
        }
        Predicate<PodState> fit = pod -> pod.usable() && !pod.nodeLost();
        actions.delete(roster.all(pod -> !roster.isMember(pod) || !fit.test(pod)));
        actions.create(roster.placesWithout(fit));

        List<PodPlan> late = roster.placesWithout(pod -> fit.test(pod) && pod.awaitsOrders());
        List<PodState> leaving = roster.all(this::mayBeCheckpointing);
        if (!late.isEmpty()) {
            explainWait(late);
        } else if (!leaving.isEmpty()) {
            status.enter(
                    status.phase,
                    Reason.WAITING_FOR_PODS,
                    "waiting for pod " + leaving.getFirst().name() + " to stop");
        } else {
            status.enter(Phase.STARTING, Reason.RENDEZVOUS, "the sidecars are meeting");
        }
    }

    // The next attempt must not read a checkpoint that the last one is still writing.
    private boolean mayBeCheckpointing(PodState pod) {
        return pod.appStarted()
                && pod.end() == null
                && !pod.nodeLost()
                && pod.goneBy() != null
                && !actions.hasCome(pod.goneBy());
    }

    private void explainWait(List<PodPlan> late) {
        Optional<Obstacle> known = Optional.ofNullable(obstacle)
                .or(() -> roster.members(PodState::usable).stream()
                        .map(PodState::obstacle)
                        .filter(Objects::nonNull)
                        .findFirst());
        if (known.isPresent()) {
            status.announce(
                    status.phase,
                    known.get().reason(),
                    known.get().message(),
                    known.get().reason() != Reason.SCHEDULING_GATED);
        } else {
            String others = late.size() == 1 ? "" : " and " + (late.size() - 1) + " more";
            status.enter(
                    status.phase,
                    Reason.WAITING_FOR_PODS,
                    "waiting for pod " + late.getFirst().hostName() + others + " to start" + lastCause());
        }
    }

    private void suspend() {
        if (status.startTime != null
                && (hasOrders()
                        || !roster.all(pod -> pod.attempt() == status.attempt).isEmpty())) {
            status.attempt++;
        }
        status.startTime = null;
        status.attemptStartTime = null;
        status.assigned = null;
        status.suspended(true);
        status.announce(Phase.SUSPENDED, Reason.SUSPENDED, "the job is suspended", false);
        actions.delete(roster.all(pod -> true));
    }

    private boolean hasOrders() {
        return status.phase == Phase.STARTING || status.phase == Phase.RUNNING;
    }

    private Instant attemptStart() {
        return requireNonNullElse(status.attemptStartTime, now);
    }

    private boolean hasPassed(Instant start, @Nullable Duration limit) {
        return limit != null && actions.hasCome(start.plus(limit));
    }

    private String lastCause() {
        return status.phase == Phase.RESTARTING && status.lastFailure != null
                ? ", after: " + status.lastFailure.message().lines().findFirst().orElse("")
                : "";
    }
}
