package io.commjob.engine;

import io.commjob.engine.api.EngineSnapshot;
import io.commjob.engine.api.Lane;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** Describes an engine's state. */
final class Snapshots {
    private static final int MOST_ABSENCES = 16;

    private Snapshots() {}

    static EngineSnapshot take(Parts parts, List<ClientSession> sessions, List<Lane> lanes) {
        return new EngineSnapshot(
                parts.ranks.stream()
                        .map(rank -> describe(parts, rank, sessions))
                        .toList(),
                parts.statistics.totals(),
                parts.contexts.all().stream()
                        .flatMap(context -> context.collectiveWatch.absence().stream())
                        .sorted(Comparator.comparingLong(EngineSnapshot.Absence::waitedMs)
                                .reversed())
                        .limit(MOST_ABSENCES)
                        .toList(),
                lanes,
                parts.links.traffic());
    }

    private static EngineSnapshot.Rank describe(Parts parts, LocalRank rank, List<ClientSession> sessions) {
        Optional<Call> current = sessions.stream()
                .filter(session -> session.rank == rank)
                .flatMap(session -> session.calls().stream())
                .filter(call -> call.member.context.failure == null)
                .min(Comparator.comparingLong(Snapshots::sinceNs).thenComparingLong(call -> call.sequence));
        return new EngineSnapshot.Rank(
                rank.rank,
                rank.attached,
                rank.arena.usedBytes(),
                current.map(Call::describe).orElse(""),
                current.filter(call -> Operation.isCollective(call.operation)).isPresent(),
                current.map(call -> TimeUnit.NANOSECONDS.toMillis(parts.nowNs - sinceNs(call)))
                        .orElse(0L),
                current.map(Snapshots::waitingFor).orElse(List.of()),
                rank.recorder.lastCall(),
                rank.waitedNs);
    }

    private static long sinceNs(Call call) {
        if (Operation.isCollective(call.operation)) {
            return call.member.context.collectiveWatch.sinceNs(call);
        }
        return call.run == null ? call.submittedNs : call.run.progressNs();
    }

    private static List<Integer> waitingFor(Call call) {
        if (Operation.isCollective(call.operation)) {
            return call.member.context.collectiveWatch.waitingFor();
        }
        if (call.run != null) {
            return call.run.waitingFor();
        }
        return call.peer < 0 ? List.of() : List.of(call.jobPeer());
    }
}
