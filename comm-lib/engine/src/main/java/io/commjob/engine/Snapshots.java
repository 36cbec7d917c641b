package io.commjob.engine;

import io.commjob.engine.api.EngineSnapshot;
import io.commjob.engine.api.Lane;
import io.commjob.engine.base.Operation;
import io.commjob.engine.call.Call;
import io.commjob.engine.call.CallTable;
import io.commjob.engine.channel.LocalRank;
import io.commjob.engine.collective.CollectiveMonitor;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** Describes the engine's calls and ranks, for the job's status and metrics. */
record Snapshots(CallTable calls, CommunicatorTable communicators) {
    static final EngineSnapshot EMPTY =
            new EngineSnapshot(List.of(), List.of(), List.of(), List.of(), EngineSnapshot.Load.NONE);

    EngineSnapshot take(
            List<LocalRank> ranks, List<Lane> lanes, List<EngineSnapshot.Traffic> traffic, EngineSnapshot.Load load) {
        return new EngineSnapshot(
                ranks.stream().map(this::describe).toList(), calls.statistics.totals(), lanes, traffic, load);
    }

    private EngineSnapshot.Rank describe(LocalRank rank) {
        Optional<Call> current = calls.pending().stream()
                .filter(call -> call.member.local == rank && call.member.communicator.failure == null)
                .min(Comparator.comparingLong((Call call) -> -waitedNs(call)).thenComparingLong(call -> call.sequence));
        return new EngineSnapshot.Rank(
                rank.rank,
                rank.attached,
                rank.arena.usedBytes(),
                current.map(Call::describe).orElse(""),
                current.filter(call -> Operation.isCollective(call.operation)).isPresent(),
                TimeUnit.NANOSECONDS.toMillis(current.map(this::waitedNs).orElse(0L)),
                current.map(this::waitingFor).orElse(List.of()),
                calls.recorder(rank.rank).lastCall(),
                calls.recorder(rank.rank).lastFailed(),
                calls.recorder(rank.rank).collectiveNs());
    }

    /** How long a call has made no progress. */
    private long waitedNs(Call call) {
        return Operation.isCollective(call.operation) ? monitorOf(call).waitedNs(call) : call.stalledNs();
    }

    private List<Integer> waitingFor(Call call) {
        if (Operation.isCollective(call.operation)) {
            return monitorOf(call).waitingFor();
        }
        if (call.pipeline != null) {
            return call.pipeline.waitingFor();
        }
        return call.peer < 0 ? List.of() : List.of(call.jobPeer());
    }

    private CollectiveMonitor monitorOf(Call call) {
        return communicators.get(call.member.communicator.id).collectiveMonitor;
    }
}
