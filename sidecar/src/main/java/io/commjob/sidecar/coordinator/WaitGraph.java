package io.commjob.sidecar.coordinator;

import io.commjob.control.status.AttemptStatus.Stall;
import io.commjob.control.status.Cause;
import io.commjob.control.status.JobReport.Pod;
import io.commjob.control.status.JobReport.Rank;
import io.commjob.control.status.JobReport.Recorded;
import io.commjob.control.support.MessageFormat;
import io.commjob.control.support.Text;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Who waits for whom, across all pods. A sidecar knows only whom its own ranks need next, and that may be another
 * victim; following the waits leads to the ranks that wait for no one, or into a cycle.
 */
final class WaitGraph {
    private static final int MAX_NAMED_RANKS = 16;
    private static final int MAX_CYCLE_STEPS = 8;
    private static final String CYCLE = " in a cycle of ranks that wait for each other: ";

    /** A rank whose call moved within this time, or within half the threshold if that is less, is making progress. */
    private static final long RECENT_PROGRESS_MS = 1000;

    private record Node(Rank rank, Pod pod) {
        int number() {
            return rank.rank();
        }

        String call() {
            return rank.currentCall();
        }

        /** The name of its call if that is a recorded one, and otherwise an empty string. */
        String operation() {
            return rank.recorded() == null ? "" : rank.recorded().operation();
        }

        /** How its collective differs from that of most members. */
        Optional<String> mismatch() {
            return Optional.ofNullable(rank.recorded()).map(Recorded::mismatch);
        }

        /** True outside any call, in the wrong one, or if it waits only for itself: it is stopped and supplies no data. */
        boolean isBlocker() {
            return call().isEmpty() || mismatch().isPresent() || (waitsForItself() && !waitsForOwnMessage());
        }

        private boolean waitsForItself() {
            return rank.waitingFor().equals(List.of(number()));
        }

        private boolean waitsForOwnMessage() {
            return !operation().isEmpty() && !Boolean.TRUE.equals(rank.inCollective());
        }

        String name() {
            return MessageFormat.rank(number(), pod.name(), pod.node());
        }
    }

    /** A stall, with the call and the time that its message starts with. */
    record Finding(Stall stall, String call, long waitedMs) {}

    private final Map<Integer, Node> nodes = new TreeMap<>();

    WaitGraph(List<Pod> pods) {
        // Where mpirun has numbered the ranks its own way, an unused place may have the number of a rank that runs.
        pods.forEach(pod -> pod.ranks()
                .forEach(rank -> nodes.merge(
                        rank.rank(),
                        new Node(rank, pod),
                        (old, next) -> old.rank().attached() ? old : next)));
    }

    /** Explains the longest wait, if it has reached the threshold. */
    Optional<Finding> longestWait(Duration threshold) {
        return nodes.values().stream()
                .filter(node -> !node.call().isEmpty() && node.rank().waitedMs() >= threshold.toMillis())
                .filter(node -> node.mismatch().isEmpty())
                .max(Comparator.comparingLong(node -> node.rank().waitedMs()))
                .map(node -> new Finding(
                        explain(node, threshold), node.call(), node.rank().waitedMs()));
    }

    /** The stall as the end of an attempt. Its first rank is to blame. */
    Cause causeOf(Stall stall) {
        Node node = Objects.requireNonNull(nodes.get(stall.ranks().getFirst()));
        return new Cause(
                Cause.Kind.STALLED,
                stall.message(),
                node.pod().index(),
                node.pod().name(),
                node.number(),
                null,
                null,
                "");
    }

    /** The first rank that blocks this one, or the rank itself if there is none. */
    int blockerOf(int rank) {
        Node node = nodes.get(rank);
        return node == null
                ? rank
                : reachedFrom(node).stream()
                        .filter(Node::isBlocker)
                        .findFirst()
                        .orElse(node)
                        .number();
    }

    private Stall explain(Node waiter, Duration threshold) {
        String opening = waiter.call() + " has waited "
                + MessageFormat.time(Duration.ofMillis(waiter.rank().waitedMs()));
        List<Node> reached = reachedFrom(waiter);
        List<Node> culprits = reached.stream().filter(Node::isBlocker).toList();
        if (!culprits.isEmpty()) {
            return stall(opening + " for " + describe(culprits, waiter), culprits);
        }
        List<Node> path = followWaits(waiter);
        Node last = path.getLast();
        Optional<Node> next = nextAfter(last);
        if (next.isEmpty()) {
            String end = last.equals(waiter) ? "" : " for " + last.name() + ", which waits in " + last.call();
            return stall(opening + end + " for a message from any rank", List.of(last));
        }
        List<Node> cycle = path.subList(path.indexOf(next.get()), path.size());
        long recentMs = Math.min(RECENT_PROGRESS_MS, threshold.toMillis() / 2);
        for (Node member : cycle) {
            if (member.rank().waitedMs() < recentMs) {
                String state = "; it is making progress, and is now in " + member.call();
                return stall(opening + " for " + member.name() + state, List.of(member));
            }
        }
        boolean oneCall = reached.stream().allMatch(node -> node.call().equals(waiter.call()));
        if (oneCall && reached.size() > 1 && !waiter.operation().isEmpty()) {
            // A record does not show whether the library is moving data.
            return stall(opening + " although every rank that it needs is in the same call", reached);
        }
        boolean oneCollective = oneCall && Boolean.TRUE.equals(waiter.rank().inCollective());
        Node first = cycle.getFirst();
        String where = first.rank().whereabouts() == null
                ? ""
                : "; rank " + first.number() + " " + first.rank().whereabouts();
        return stall(opening + (oneCollective ? describeBlockedPath(cycle) : describeCycle(cycle) + where), cycle);
    }

    /** The waiter and every rank that it needs, directly or not, in the order of their numbers. */
    private List<Node> reachedFrom(Node waiter) {
        Map<Integer, Node> reached = new TreeMap<>(Map.of(waiter.number(), waiter));
        Deque<Node> open = new ArrayDeque<>(List.of(waiter));
        while (!open.isEmpty()) {
            for (int needed : open.remove().rank().waitingFor()) {
                Node node = nodes.get(needed);
                if (node != null && reached.putIfAbsent(needed, node) == null) {
                    open.add(node);
                }
            }
        }
        return List.copyOf(reached.values());
    }

    /** Follows one wait after another, until a rank comes up again or needs no one in particular. */
    private List<Node> followWaits(Node waiter) {
        Map<Integer, Node> path = new LinkedHashMap<>();
        Optional<Node> next = Optional.of(waiter);
        while (next.isPresent() && path.putIfAbsent(next.get().number(), next.get()) == null) {
            next = nextAfter(next.get());
        }
        return List.copyOf(path.values());
    }

    /** Prefers a needed rank that is in a different call, since that explains more. */
    private Optional<Node> nextAfter(Node node) {
        return node.rank().waitingFor().stream()
                .map(nodes::get)
                .filter(Objects::nonNull)
                .min(Comparator.comparing(other -> other.call().equals(node.call())));
    }

    private static String describe(List<Node> culprits, Node waiter) {
        Node first = culprits.getFirst();
        if (culprits.size() == 1) {
            return first.name() + "; " + state(first, waiter);
        }
        List<Integer> others = culprits.stream().skip(1).map(Node::number).toList();
        String rest = (others.size() == 1 ? "rank " : "ranks ") + MessageFormat.list(others);
        return "%s and for %s; of rank %d, %s".formatted(first.name(), rest, first.number(), state(first, waiter));
    }

    private static String state(Node culprit, Node waiter) {
        Rank rank = culprit.rank();
        if (!rank.exit().isEmpty()) {
            return "its process " + rank.exit();
        } else if (rank.whereabouts() == null) {
            return calls(culprit, waiter);
        }
        boolean knowsCalls = !rank.currentCall().isEmpty() || !rank.lastCall().isEmpty() || !rank.attached();
        return knowsCalls ? calls(culprit, waiter) + "; it " + rank.whereabouts() : "its process " + rank.whereabouts();
    }

    private static String calls(Node culprit, Node waiter) {
        Rank rank = culprit.rank();
        if (!rank.attached()) {
            return switch (waiter.operation()) {
                case "" -> "its process has not opened a session";
                case "init_process_group" -> "its process has not called that";
                default -> "its process has not initialized the library, or does not record its calls";
            };
        } else if (culprit.mismatch().isPresent()) {
            return "its process is in " + rank.currentCall() + " "
                    + culprit.mismatch().get();
        } else if (!rank.currentCall().isEmpty()) {
            return "its process is in " + rank.currentCall() + " but has stopped moving data";
        }
        return rank.lastCall().isEmpty() ? "its process has made no call yet" : "its last call was " + rank.lastCall();
    }

    private static String describeCycle(List<Node> cycle) {
        if (cycle.stream().noneMatch(node -> node.operation().isEmpty())) {
            return CYCLE + describeRecordedCycle(cycle);
        }
        List<String> steps = cycle.stream()
                .limit(MAX_CYCLE_STEPS)
                .map(node -> "rank " + node.number() + " (" + node.call() + ")")
                .toList();
        String rest = cycle.size() > steps.size() ? " -> " + (cycle.size() - steps.size()) + " more" : "";
        return CYCLE + String.join(" -> ", steps) + rest + " -> rank "
                + cycle.getFirst().number();
    }

    /** Such as "rank 3 waits in MPI_Recv for rank 1, which is in MPI_Barrier and waits for rank 3". */
    private static String describeRecordedCycle(List<Node> cycle) {
        // A call that names its peer makes the clearer start.
        List<Node> steps = new ArrayList<>(cycle);
        cycle.stream()
                .filter(node -> !Boolean.TRUE.equals(node.rank().inCollective()))
                .findFirst()
                .ifPresent(node -> Collections.rotate(steps, -cycle.indexOf(node)));
        Node first = steps.getFirst();
        StringBuilder text = new StringBuilder("rank " + first.number() + " waits in " + first.operation() + " for ");
        steps.stream()
                .limit(MAX_CYCLE_STEPS)
                .skip(1)
                .forEach(node ->
                        text.append("rank " + node.number() + ", which is in " + node.operation() + " and waits for "));
        if (steps.size() > MAX_CYCLE_STEPS) {
            text.append(steps.size() - MAX_CYCLE_STEPS).append(" more in turn, the last of which waits for ");
        }
        return text + "rank " + first.number();
    }

    private static String describeBlockedPath(List<Node> cycle) {
        List<String> pods = cycle.stream()
                .map(node -> "pod " + node.pod().name() + " (node " + node.pod().node() + ")")
                .distinct()
                .toList();
        return " although every rank that it needs has made the call; no data moves between "
                + MessageFormat.list(pods);
    }

    private static Stall stall(String message, List<Node> ranks) {
        return new Stall(
                Text.clip(message, Cause.MAX_MESSAGE_CHARS),
                ranks.stream().map(Node::number).sorted().limit(MAX_NAMED_RANKS).toList());
    }
}
