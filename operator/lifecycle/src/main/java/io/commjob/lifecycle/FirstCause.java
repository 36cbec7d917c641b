package io.commjob.lifecycle;

import static java.util.Objects.requireNonNullElse;

import io.commjob.control.status.Cause;
import io.commjob.crds.CommJobStatus;
import io.commjob.crds.Phase;
import io.commjob.lifecycle.AttemptFailure.Action;
import io.commjob.lifecycle.plan.JobPlan;
import io.commjob.lifecycle.plan.PodPlan;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Decides whether the current attempt has ended early, from the sidecars' report and the pods' own states. */
record FirstCause(JobPlan job, StatusBuilder status, JobPods pods, Membership membership) {
    /** How long the kubelet gets to confirm that a pod whose launcher is gone has ended. */
    static final Duration POD_STATUS_TIMEOUT = Duration.ofSeconds(30);

    /** A container that ends this soon after its rank is part of the same failure, as in an OOM kill of the cgroup. */
    private static final Duration SAME_FAILURE_WINDOW = Duration.ofSeconds(2);

    /** Before the order to run. A broken pod of this attempt ends it, because a replacement needs a new name. */
    Optional<AttemptFailure> whilePreparing() {
        return firstOf(membership.wanted().stream()
                .map(plan -> pods.at(plan.index()))
                .filter(Objects::nonNull)
                .filter(pod -> pod.attempt() == status.attempt
                        && (!pod.usable() || pod.nodeLost() || status.hasOldSecret(pod)))
                .toList());
    }

    /** After the order to run, when every pod is known to have existed. */
    Optional<AttemptFailure> whileRunning(@Nullable Report report, Instant now) {
        if (report != null && report.cause() != null) {
            Optional<AttemptFailure> reported = reported(report, report.cause(), now);
            if (reported.isPresent()) {
                return reported;
            }
        }
        return membership.members().stream()
                .filter(index -> pods.at(index) == null)
                .findFirst()
                .map(index -> deleted(job.pod(index)))
                .or(() -> firstOf(pods.current(
                        pod -> membership.contains(pod) && (isLost(pod, now) || isUnreachable(pod, report)))));
    }

    // The sidecars tell the first failure from those that follow, so they get time to hear of an app's exit.
    private boolean isLost(PodState pod, Instant now) {
        PodState.End end = pod.end();
        return (end != null && pod.hasExitToReport(job.pod(pod.index()).role()))
                ? !Objects.equals(end.exitCode(), 0) && !now.isBefore(end.time().plus(POD_STATUS_TIMEOUT))
                : !pod.usable();
    }

    // A node that stops reporting may only have lost its kubelet. Ignore it while the attempt could still be healthy.
    private boolean isUnreachable(PodState pod, @Nullable Report report) {
        if (!pod.nodeLost() || report == null) {
            return false;
        }
        return switch (report.state()) {
            case JOINING, DRAINING, FAILED -> true;
            case SILENT -> pod.index() == membership.members().getFirst();
            case RUNNING, SUCCEEDED -> false;
        };
    }

    private Optional<AttemptFailure> reported(Report report, Cause cause, Instant now) {
        PodPlan podPlan = job.pod(membership
                .members()
                .get(Math.clamp(cause.pod(), 0, membership.members().size() - 1)));
        PodState pod = pods.at(podPlan.index());
        boolean retriable = cause.kind().retriable();
        // The launcher has exited or is exiting. The pod's status will show whether it failed or was evicted.
        boolean podEnds = cause.kind() == Cause.Kind.LAUNCHER_LOST || cause.kind() == Cause.Kind.TERMINATED;
        boolean rankExited = !podEnds && cause.exitCode() != null;
        if (retriable && !rankExited) {
            if (pod == null) {
                return Optional.of(deleted(podPlan));
            }
            if (isLost(pod, now) || pod.nodeLost()) {
                return Optional.of(of(pod));
            }
            if (report.nodeSilent()) {
                return Optional.of(new AttemptFailure(
                        Reason.NODE_LOST.text(),
                        cause.message() + "; its node does not answer the operator either",
                        "",
                        pod.name(),
                        null,
                        null,
                        Action.IGNORE));
            }
        }
        if (podEnds
                && (report.state() == Report.State.DRAINING
                        || now.isBefore(report.received().plus(POD_STATUS_TIMEOUT)))) {
            return Optional.empty();
        }
        boolean fatal =
                !retriable || (rankExited && job.policy().fatalExitCodes().contains(cause.exitCode()));
        // Where no node can be avoided, the check would fail for ever.
        boolean nodesFault = cause.kind() == Cause.Kind.NODE_CHECK_FAILED
                && pod != null
                && !pod.node().isEmpty();
        return Optional.of(new AttemptFailure(
                cause.kind().reason(),
                cause.message(),
                pod != null && pod.end() != null && pod.hasExitToReport(podPlan.role())
                        ? pod.end().how().replaceFirst("^exited with code \\d+(: )?", "")
                        : cause.stderr(),
                pod == null ? podPlan.hostName() : pod.name(),
                cause.rank(),
                cause.exitCode(),
                fatal ? Action.FAIL_JOB : nodesFault ? Action.IGNORE : Action.COUNT));
    }

    // Prefer an eviction: it can make other pods fail, but a failure cannot cause it.
    private Optional<AttemptFailure> firstOf(List<PodState> lost) {
        return lost.stream().min(Comparator.comparing(pod -> !pod.disrupted())).map(this::of);
    }

    private AttemptFailure deleted(PodPlan podPlan) {
        return AttemptFailure.ofPod(Reason.POD_DISRUPTED, podPlan.hostName(), "was deleted", null, Action.IGNORE);
    }

    private AttemptFailure of(PodState pod) {
        if (pod.disrupted()) {
            String how = requireNonNullElse(pod.disruption(), "was deleted");
            return AttemptFailure.ofPod(Reason.POD_DISRUPTED, pod.name(), how, null, Action.IGNORE);
        }
        PodState.End end = pod.end();
        if (end == null && !pod.nodeLost()) {
            return AttemptFailure.ofPod(
                    Reason.POD_DISRUPTED, pod.name(), "holds a Secret that was deleted", null, Action.IGNORE);
        }
        if (end == null) {
            return AttemptFailure.ofPod(
                    Reason.NODE_LOST, pod.name(), "is on a node that has stopped reporting", null, Action.IGNORE);
        }
        boolean fatal = pod.appStarted()
                && end.exitCode() != null
                && job.policy().fatalExitCodes().contains(end.exitCode());
        Action action = fatal ? Action.FAIL_JOB : isPartOfLastFailure(pod, end) ? Action.IGNORE : Action.COUNT;
        return AttemptFailure.ofPod(Reason.POD_FAILED, pod.name(), end.how(), end.exitCode(), action);
    }

    private boolean isPartOfLastFailure(PodState pod, PodState.End end) {
        CommJobStatus.Failure last = status.lastFailure;
        return last != null
                && status.phase != Phase.RUNNING
                && pod.name().equals(last.pod())
                && end.time().isBefore(Instant.parse(last.time()).plus(SAME_FAILURE_WINDOW));
    }
}
