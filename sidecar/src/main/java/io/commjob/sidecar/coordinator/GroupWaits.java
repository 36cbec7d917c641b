package io.commjob.sidecar.coordinator;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import io.commjob.control.protocol.Message.ReportReply;
import io.commjob.control.protocol.RankGroups;
import io.commjob.control.protocol.RankGroups.Collective;
import io.commjob.control.protocol.RankGroups.Pending;
import io.commjob.control.status.JobReport.Pod;
import io.commjob.control.status.JobReport.Rank;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Works out whom a recorded call waits for when it names no rank, by comparing the ranks' records. A collective waits
 * for the members that have not entered it, or have made another call in its place. Any other call may wait for any
 * member.
 */
final class GroupWaits {
    private static final int MAX_AWAITED_RANKS = 256;

    /**
     * What holds for every rank that is in the same call.
     *
     * @param ranks those that it is known to need
     * @param members those that it may need
     * @param usual the call that most members have made, if that is another one
     */
    private record Verdict(
            List<Integer> ranks,
            List<Integer> members,
            @Nullable Collective usual) {}

    private final Map<Integer, RankGroups> records = new TreeMap<>();
    private final Map<Long, Map<Integer, RankGroups.Group>> membersByGroup = new HashMap<>();
    private final List<Integer> withoutRecord;
    private final Map<Pending, Verdict> verdicts = new HashMap<>();

    private GroupWaits(Collection<ReportReply> replies) {
        for (ReportReply reply : replies) {
            for (RankGroups record : Objects.requireNonNullElse(reply.groups(), List.<RankGroups>of())) {
                records.put(record.rank(), record);
                record.groups()
                        .forEach(group -> membersByGroup
                                .computeIfAbsent(group.id(), _ -> new TreeMap<>())
                                .put(record.rank(), group));
            }
        }
        withoutRecord = replies.stream()
                .flatMap(reply -> reply.pod().ranks().stream())
                .map(Rank::rank)
                .filter(rank -> !records.containsKey(rank))
                .toList();
    }

    /** The replies' pods, with the waits filled in. */
    static List<Pod> resolve(Collection<ReportReply> replies) {
        GroupWaits waits = new GroupWaits(replies);
        return replies.stream()
                .map(ReportReply::pod)
                .map(pod -> new Pod(
                        pod.index(),
                        pod.name(),
                        pod.node(),
                        pod.lanes(),
                        pod.ranks().stream().map(waits::resolve).toList()))
                .toList();
    }

    private Rank resolve(Rank rank) {
        Pending pending = rank.recorded() == null ? null : pendingOf(rank.rank());
        if (pending == null) {
            return rank;
        }
        Verdict verdict = verdicts.computeIfAbsent(pending, this::judge);
        // With every member in the call, the engine may know who holds it up.
        if (verdict.ranks().isEmpty() && !rank.waitingFor().isEmpty()) {
            return rank;
        }
        List<Integer> awaited = (verdict.ranks().isEmpty() ? verdict.members() : verdict.ranks())
                .stream()
                        .filter(other -> other != rank.rank())
                        .limit(MAX_AWAITED_RANKS)
                        .toList();
        return rank.withWait(awaited, mismatch(pending.collective(), verdict.usual()));
    }

    private Verdict judge(Pending pending) {
        Map<Integer, RankGroups.Group> members = membersByGroup.getOrDefault(pending.group(), Map.of());
        boolean complete =
                !members.isEmpty() && members.values().stream().allMatch(group -> group.size() <= members.size());
        List<Integer> unseen = complete ? List.of() : withoutRecord;
        Collection<Integer> seen = members.isEmpty() ? records.keySet() : members.keySet();
        // Those outside any call come first, since they end a search and the list may be cut.
        List<Integer> everyone = Stream.of(
                        unseen.stream(),
                        seen.stream().filter(rank -> pendingOf(rank) == null),
                        seen.stream().filter(rank -> pendingOf(rank) != null))
                .flatMap(Function.identity())
                .toList();
        Collective own = pending.collective();
        if (own == null) {
            return new Verdict(List.of(), everyone, null);
        }
        List<Integer> needed = new ArrayList<>();
        List<Integer> ahead = new ArrayList<>();
        List<Collective> calls = new ArrayList<>();
        members.forEach((rank, group) -> {
            Collective theirs = collectiveOf(rank, pending.group(), own.sequence());
            if (theirs != null) {
                calls.add(theirs);
            }
            if (group.entered() < own.sequence() || (theirs != null && !theirs.equals(own))) {
                needed.add(rank);
            } else if (theirs == null) {
                ahead.add(rank);
            }
        });
        // A member may leave a collective before the others do, so that counts only if nothing else explains the wait.
        List<Integer> ranks = Stream.of(needed, unseen, ahead)
                .filter(list -> !list.isEmpty())
                .findFirst()
                .orElse(List.of());
        return new Verdict(ranks, everyone, usualCall(calls, own));
    }

    private @Nullable Pending pendingOf(int rank) {
        RankGroups record = records.get(rank);
        return record == null ? null : record.pending();
    }

    private @Nullable Collective collectiveOf(int rank, long group, long sequence) {
        Pending pending = pendingOf(rank);
        Collective call = pending == null || pending.group() != group ? null : pending.collective();
        return call != null && call.sequence() == sequence ? call : null;
    }

    /** Without a majority, the first member's call counts as the usual one if the others differ only in their sizes. */
    private static @Nullable Collective usualCall(List<Collective> calls, Collective own) {
        return calls.stream().collect(groupingBy(Function.identity(), counting())).entrySet().stream()
                .filter(entry -> 2 * entry.getValue() > calls.size())
                .map(Map.Entry::getKey)
                .findFirst()
                .or(() -> calls.stream()
                        .findFirst()
                        .filter(first -> first.operation().equals(own.operation())))
                .filter(usual -> !usual.equals(own))
                .orElse(null);
    }

    /** Continues "its process is in MPI_Bcast #7 on MPI_COMM_WORLD". */
    private static @Nullable String mismatch(@Nullable Collective own, @Nullable Collective usual) {
        if (own == null || usual == null) {
            return null;
        } else if (!own.operation().equals(usual.operation())) {
            return "instead of " + usual.operation();
        } else if (own.bytes() != usual.bytes()) {
            return "with " + own.bytes() + " bytes instead of " + usual.bytes();
        }
        return "with root " + own.root() + " instead of " + usual.root();
    }
}
