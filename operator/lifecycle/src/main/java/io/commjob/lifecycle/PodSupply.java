package io.commjob.lifecycle;

import io.commjob.control.status.Cause;
import io.commjob.crds.CommJobStatus;
import io.commjob.lifecycle.plan.JobPlan;
import io.commjob.lifecycle.plan.PodPlan;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Decides which pods are fit for an attempt, and has the others replaced. */
record PodSupply(
        JobPlan job,
        StatusBuilder status,
        JobPods pods,
        Membership membership,
        NodeHistory nodes,
        DecisionBuilder decision) {
    /** A spare that cannot start would otherwise be replaced in a tight loop. */
    private static final Duration REPLACEMENT_DELAY = Duration.ofSeconds(10);

    boolean isReusable(PodState pod) {
        boolean frozen = wasBlamed(pod, Cause.Kind.LAUNCHER_FROZEN.reason());
        boolean spent = pods.roleOf(pod).usesEntrypoint() && pod.attempt() < status.attempt;
        return pod.usable()
                && !isOnLostNode(pod)
                && !frozen
                && !spent
                && !status.hasOldSecret(pod)
                && !nodes.isAvoided(pod.node());
    }

    boolean isReady(int index) {
        return pods.has(index, pod -> isReusable(pod) && pod.readyToRun(pods.roleOf(pod)));
    }

    /** While no attempt runs. */
    void replaceUnfit() {
        List<PodPlan> wanted = membership.wanted();
        deleteAllBut(among(wanted).and(this::isReusable));
        decision.create = pods.lacking(wanted, this::isReusable);
    }

    /** While an attempt runs, whose own pods stay. */
    void replaceUnfitSpares() {
        List<PodPlan> wanted = membership.wanted();
        Predicate<PodState> stays = pod -> membership.contains(pod) || isReusable(pod) || hasJustEnded(pod);
        deleteAllBut(among(wanted).or(membership::contains).and(stays));
        List<PodPlan> missing = new ArrayList<>(pods.lacking(wanted, stays));
        // The pods of the attempt have all existed, and one that is lost ends it.
        Set<Integer> members = Set.copyOf(membership.members());
        missing.removeIf(plan -> members.contains(plan.index()));
        if (missing.stream().anyMatch(this::nameIsTaken)) {
            membership.replacements++;
        }
        decision.create = missing;
    }

    /** The pods of finished roles stay for their logs. */
    void stopFinishedRoles() {
        List<PodState> finished = pods.current(pod -> isKeptForLogs(pod) && !pod.terminating());
        decision.finished = finished.stream().filter(pod -> pod.end() == null).toList();
        decision.stop = finished.stream()
                .filter(pod -> pod.end() != null && pod.helpersRunning())
                .toList();
    }

    /** The next attempt must not read a checkpoint that the last one is still writing. */
    boolean mayBeCheckpointing(PodState pod) {
        return pod.appStarted()
                && pod.end() == null
                && !isOnLostNode(pod)
                && (!job.isFlexible() || membership.contains(pod))
                && (pod.deletionTimestamp() == null ? decision.deletes(pod) : !decision.isDue(pod.deletionTimestamp()));
    }

    /** Kubernetes takes most of a minute to notice. A job that can do without the pod need not wait for that. */
    private boolean isOnLostNode(PodState pod) {
        return pod.nodeLost() || (job.isFlexible() && wasBlamed(pod, Reason.NODE_LOST.text()));
    }

    private boolean wasBlamed(PodState pod, String reason) {
        CommJobStatus.Failure last = status.lastFailure;
        return last != null && last.reason().equals(reason) && pod.name().equals(last.pod());
    }

    private boolean hasJustEnded(PodState pod) {
        return pod.end() != null
                && pod.attempt() == status.attempt
                && !pod.terminating()
                && !decision.isDue(pod.end().time().plus(REPLACEMENT_DELAY));
    }

    private boolean nameIsTaken(PodPlan plan) {
        return pods.has(plan.index(), pod -> pod.name().equals(plan.name(status.attempt, membership.replacements)));
    }

    private boolean isKeptForLogs(PodState pod) {
        return membership.isCompleted(pods.roleOf(pod)) && pod.appStarted();
    }

    private void deleteAllBut(Predicate<PodState> kept) {
        decision.delete(pods.all(pod -> !pods.isCurrent(pod) || !(kept.test(pod) || isKeptForLogs(pod))));
    }

    private static Predicate<PodState> among(List<PodPlan> plans) {
        Set<Integer> indexes = plans.stream().map(PodPlan::index).collect(Collectors.toSet());
        return pod -> indexes.contains(pod.index());
    }
}
