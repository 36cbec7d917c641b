package io.commjob.lifecycle;

import static java.util.Objects.requireNonNullElse;

import io.commjob.control.settings.Place;
import io.commjob.control.support.MessageFormat;
import io.commjob.crds.CommJobStatus;
import io.commjob.lifecycle.plan.JobPlan;
import io.commjob.lifecycle.plan.PodPlan;
import io.commjob.lifecycle.plan.RolePlan;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Which pods should exist, and which of them run ranks. In a job that is not flexible, both are all pods. */
final class Membership {
    private final JobPlan job;
    private final JobPods pods;
    private final Instant now;
    private final DecisionBuilder decision;
    private final Set<String> completedRoles = new LinkedHashSet<>();
    private List<Integer> members = List.of();
    private Set<Integer> memberSet = Set.of();
    private @Nullable Instant waitingSince;
    private @Nullable Instant lastGrowth;
    int replacements;

    Membership(JobPlan job, JobPods pods, @Nullable CommJobStatus status, Instant now, DecisionBuilder decision) {
        this.pods = pods;
        this.job = job;
        this.now = now;
        this.decision = decision;
        CommJobStatus.Membership recorded = status == null ? null : status.membership();
        if (!job.isFlexible()) {
            setMembers(IntStream.range(0, job.podCount()).boxed().toList());
        } else if (recorded != null) {
            setMembers(Members.parse(job, recorded.members()));
            completedRoles.addAll(requireNonNullElse(recorded.completedRoles(), List.of()));
            replacements = recorded.replacements();
            waitingSince = StatusBuilder.instant(recorded.waitingSince());
            lastGrowth = StatusBuilder.instant(recorded.lastGrowthTime());
        }
    }

    /** Of the attempt that runs, or else of the last one. */
    List<Integer> members() {
        return members;
    }

    boolean contains(PodState pod) {
        return memberSet.contains(pod.index());
    }

    /** The roles of the first stage that has not finished. */
    List<RolePlan> activeRoles() {
        int stage = job.roles().stream()
                .filter(role -> !completedRoles.contains(role.name()))
                .mapToInt(role -> role.sequence().stage())
                .min()
                .orElse(-1);
        return job.roles().stream()
                .filter(role -> role.sequence().stage() == stage)
                .toList();
    }

    /** The pods of those roles, with their spares. */
    List<PodPlan> wanted() {
        return activeRoles().stream()
                .flatMap(role -> indexesOf(role).mapToObj(index -> new PodPlan(job.name(), role, index)))
                .toList();
    }

    boolean isCompleted(RolePlan role) {
        return completedRoles.contains(role.name());
    }

    /** Returns whether the whole job has succeeded with that. */
    boolean completeStage() {
        activeRoles().forEach(role -> completedRoles.add(role.name()));
        return activeRoles().isEmpty()
                || (!job.successRoles().isEmpty() && completedRoles.containsAll(job.successRoles()));
    }

    /** The members of the next attempt, if enough pods are ready and an elastic role has waited for the rest. */
    Optional<List<Integer>> choose(IntPredicate ready) {
        List<Integer> chosen = new ArrayList<>();
        boolean complete = true;
        for (RolePlan role : activeRoles()) {
            List<Integer> available = indexesOf(role).filter(ready).boxed().toList();
            int size = sizeWith(role, available.size());
            if (size < role.size().min()) {
                waitingSince = null;
                return Optional.empty();
            }
            complete &= size == role.pods();
            chosen.addAll(keepingPlaces(membersOf(role), available).subList(0, size));
        }
        return complete || hasWaitedForTheRest() ? Optional.of(chosen) : Optional.empty();
    }

    void begin(List<Integer> chosen) {
        setMembers(chosen);
        waitingSince = null;
    }

    /** Describes the resize of the running attempt that is due now, if there is one. */
    Optional<String> dueResize(IntPredicate ready) {
        RolePlan role = job.elasticRole().filter(activeRoles()::contains).orElse(null);
        if (role == null) {
            return Optional.empty();
        }
        List<Integer> running = membersOf(role);
        int size = sizeWith(role, (int) indexesOf(role).filter(ready).count());
        boolean surplus = running.size() > role.pods();
        if (!surplus && size <= running.size()) {
            waitingSince = null;
            return Optional.empty();
        }
        if (!surplus) {
            boolean waited = size == role.pods() || hasWaitedForTheRest();
            if (!waited
                    || (lastGrowth != null
                            && !decision.isDue(lastGrowth.plus(job.policy().growInterval())))) {
                return Optional.empty();
            }
            lastGrowth = now;
        }
        return Optional.of(
                "role %s goes from %d pods to %d".formatted(role.name(), running.size(), surplus ? role.pods() : size));
    }

    /** By the pods' indexes. It is empty unless the job is flexible. */
    Map<Integer, Place> places(Predicate<RolePlan> held) {
        Map<Integer, Place> places = new HashMap<>();
        if (!job.isFlexible()) {
            return places;
        }
        int worldSize = worldSize();
        int masterPod = job.roles().getFirst().ranksPerPod() == 0 ? 1 : 0;
        int firstRank = 0;
        for (RolePlan role : activeRoles()) {
            boolean isHeld = held.test(role);
            int indexInRole = 0;
            for (int index : membersOf(role)) {
                places.put(
                        index,
                        new Place(
                                places.size(),
                                members.size(),
                                firstRank,
                                worldSize,
                                indexInRole++,
                                masterPod,
                                role.sequence().helper(),
                                isHeld));
                firstRank += role.ranksPerPod();
            }
        }
        return places;
    }

    List<Integer> membersOf(RolePlan role) {
        return members.stream().filter(role::holds).toList();
    }

    /** Before the first attempt, the size that the job aims for. */
    int worldSize() {
        return members.isEmpty()
                ? activeRoles().stream()
                        .mapToInt(role -> role.pods() * role.ranksPerPod())
                        .sum()
                : job.roles().stream()
                        .mapToInt(role -> membersOf(role).size() * role.ranksPerPod())
                        .sum();
    }

    void stopWaiting() {
        waitingSince = null;
    }

    CommJobStatus.@Nullable Membership status() {
        if (!job.isFlexible()) {
            return null;
        }
        Optional<RolePlan> elastic = job.elasticRole();
        return new CommJobStatus.Membership(
                MessageFormat.ranges(members),
                elastic.map(role -> membersOf(role).size()).orElse(0),
                elastic.map(role -> "commjob.io/job-name=" + job.name() + ",commjob.io/role=" + role.name())
                        .orElse(null),
                completedRoles.isEmpty() ? null : List.copyOf(completedRoles),
                replacements,
                StatusBuilder.text(waitingSince),
                StatusBuilder.text(lastGrowth));
    }

    private void setMembers(List<Integer> indexes) {
        members = indexes;
        memberSet = new HashSet<>(indexes);
    }

    private boolean hasWaitedForTheRest() {
        waitingSince = requireNonNullElse(waitingSince, now);
        return decision.isDue(waitingSince.plus(job.policy().resizeWait()));
    }

    /** A pod keeps its ranks where it can, since its node may hold their data. So a spare goes into the gap. */
    private static List<Integer> keepingPlaces(List<Integer> last, List<Integer> available) {
        Set<Integer> wasMember = new HashSet<>(last);
        Set<Integer> isAvailable = new HashSet<>(available);
        Queue<Integer> others = new ArrayDeque<>(
                available.stream().filter(index -> !wasMember.contains(index)).toList());
        List<Integer> order = new ArrayList<>();
        for (Integer index : last) {
            if (isAvailable.contains(index)) {
                order.add(index);
            } else if (!others.isEmpty()) {
                order.add(others.remove());
            }
        }
        order.addAll(others);
        return order;
    }

    private static int sizeWith(RolePlan role, int available) {
        return Math.min(role.pods(), available)
                / role.size().step()
                * role.size().step();
    }

    /** Normally the role's lowest indexes. But a pod that runs ranks stays in place of one that does not. */
    private IntStream indexesOf(RolePlan role) {
        IntStream lowest = IntStream.range(role.firstPod(), role.firstPod() + role.podCount());
        if (!role.size().elastic()) {
            return lowest;
        }
        IntStream running = membersOf(role).stream()
                .mapToInt(index -> index)
                .filter(index -> pods.has(index, PodState::usable))
                .limit(role.pods());
        return IntStream.concat(running, lowest)
                .distinct()
                .limit(role.podCount())
                .sorted();
    }
}
