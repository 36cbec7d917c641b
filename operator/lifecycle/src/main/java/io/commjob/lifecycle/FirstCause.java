package io.commjob.lifecycle;

import static java.util.Objects.requireNonNullElse;

import io.commjob.crds.CommJobStatus;
import io.commjob.crds.Phase;
import io.commjob.lifecycle.Ending.Cost;
import io.commjob.lifecycle.plan.JobPlan;
import io.commjob.lifecycle.plan.PodPlan;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Decides whether the current attempt has ended early, from the sidecars' report and the pods' own states. */
final class FirstCause {
    /** How long the kubelet gets to confirm that a pod whose launcher is gone has ended. */
    static final Duration POD_STATUS_PATIENCE = Duration.ofSeconds(30);

    /** A container that ends this soon after a recorded fault died of it, as when the kernel kills a whole cgroup. */
    private static final Duration AFTERMATH = Duration.ofSeconds(2);

    private final JobPlan job;
    private final StatusDraft status;
    private final Roster roster;

    FirstCause(JobPlan job, StatusDraft status, Roster roster) {
        this.job = job;
        this.status = status;
        this.roster = roster;
    }

    /** Before the order to run. Older pods are simply replaced, but one made for this attempt holds its name. */
    Optional<Ending> whilePreparing() {
        return first(roster.members(pod -> pod.attempt() == status.attempt && (!pod.usable() || pod.nodeLost())));
    }

    /** After the order to run, when every pod is known to have existed. */
    Optional<Ending> whileRunning(@Nullable Report report, Instant now) {
        if (report != null && report.fault() != null) {
            Optional<Ending> reported = reported(report, report.fault(), now);
            if (reported.isPresent()) {
                return reported;
            }
        }
        return roster.placesWithout(pod -> true).stream()
                .findFirst()
                .map(this::vanished)
                .or(() -> first(roster.members(pod -> !pod.usable() || isCutOff(pod, report))));
    }

    // A node that stops reporting may only have lost its kubelet, so it ends no attempt that could still be healthy.
    private boolean isCutOff(PodState pod, @Nullable Report report) {
        if (!pod.nodeLost() || report == null) {
            return false;
        }
        return switch (report.state()) {
            case JOINING, DRAINING, FAILED -> true;
            case SILENT -> pod.index() == 0;
            case RUNNING, SUCCEEDED -> false;
        };
    }

    private Optional<Ending> reported(Report report, Report.Fault fault, Instant now) {
        PodPlan place = job.pod(Math.clamp(fault.pod(), 0, job.podCount() - 1));
        PodState pod = roster.member(place.index());
        boolean ranksOwn = fault.effect() == Report.Effect.RETRY && fault.exitCode() != null;
        if (!ranksOwn && fault.effect() != Report.Effect.FATAL) {
            if (pod == null) {
                return Optional.of(vanished(place));
            }
            if (!pod.usable() || pod.nodeLost()) {
                return Optional.of(of(pod));
            }
        }
        if (fault.effect() == Report.Effect.POD_ENDS
                && (report.state() == Report.State.DRAINING
                        || now.isBefore(report.received().plus(POD_STATUS_PATIENCE)))) {
            return Optional.empty();
        }
        boolean fatal = fault.effect() == Report.Effect.FATAL
                || (ranksOwn && job.policy().fatalExitCodes().contains(fault.exitCode()));
        return Optional.of(new Ending(
                fault.reason(),
                fault.message(),
                fault.stderr(),
                pod == null ? place.hostName() : pod.name(),
                fault.rank(),
                fault.exitCode(),
                fatal ? Cost.THE_JOB : Cost.ONE_RESTART));
    }

    // An eviction can make other pods fail, and never the reverse.
    private Optional<Ending> first(List<PodState> lost) {
        return lost.stream().min(Comparator.comparing(pod -> !pod.disrupted())).map(this::of);
    }

    private Ending vanished(PodPlan place) {
        return Ending.ofPod(Reason.POD_DISRUPTED, place.hostName(), "was deleted", null, Cost.FREE);
    }

    private Ending of(PodState pod) {
        if (pod.disrupted()) {
            return Ending.ofPod(
                    Reason.POD_DISRUPTED,
                    pod.name(),
                    requireNonNullElse(pod.disruption(), "was deleted"),
                    null,
                    Cost.FREE);
        }
        PodState.End end = pod.end();
        if (end == null) {
            return Ending.ofPod(
                    Reason.NODE_LOST, pod.name(), "is on a node that has stopped reporting", null, Cost.FREE);
        }
        boolean fatal = pod.appStarted()
                && end.exitCode() != null
                && job.policy().fatalExitCodes().contains(end.exitCode());
        Cost cost = fatal ? Cost.THE_JOB : diedOfLastFailure(pod, end) ? Cost.FREE : Cost.ONE_RESTART;
        return Ending.ofPod(Reason.POD_FAILED, pod.name(), end.how(), end.exitCode(), cost);
    }

    private boolean diedOfLastFailure(PodState pod, PodState.End end) {
        CommJobStatus.Failure last = status.lastFailure;
        return last != null
                && status.phase != Phase.RUNNING
                && pod.name().equals(last.pod())
                && end.time().isBefore(Instant.parse(last.time()).plus(AFTERMATH));
    }
}
