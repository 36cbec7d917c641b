package io.commjob.sidecar.pod;

import io.commjob.control.protocol.Message;
import io.commjob.control.protocol.RankGroups;
import io.commjob.control.settings.PodShape;
import io.commjob.control.status.JobReport;
import io.commjob.engine.Engine;
import io.commjob.engine.api.EngineListener;
import io.commjob.engine.api.EngineSnapshot;
import io.commjob.engine.api.Membership;
import io.commjob.engine.api.RecordedCall;
import io.commjob.engine.system.CpuLimit;
import io.commjob.sidecar.record.LibraryCall;
import io.commjob.sidecar.record.RecordedRank;
import io.commjob.sidecar.support.Log;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Adapts one attempt's engine and records to the control messages. Their last state stays readable after closing. */
final class PodEngine {
    /** How many calls a pod reports at most, so that its report fits a control message. */
    private static final int MAX_REPORTED_CALLS = 16_384;

    private static final int LOGGED_CALLS = 8;

    private final Engine engine;
    private final RankRecords records;
    private final LocalPod pod;
    private final PodShape shape;
    private final LaneTable laneTable = new LaneTable();
    private final LoadMonitor load = new LoadMonitor(() -> CpuLimit.throttledNs(Path.of("/")), System.nanoTime());

    private PodEngine(Engine engine, RankRecords records, LocalPod pod) {
        this.engine = engine;
        this.records = records;
        this.pod = pod;
        this.shape = pod.settings().shape();
    }

    /** Closes the engine if it fails. */
    static PodEngine of(Engine engine, LocalPod pod, int attempt) throws IOException {
        try {
            return new PodEngine(engine, new RankRecords(pod.settings(), attempt), pod);
        } catch (IOException e) {
            engine.close();
            throw new IOException("cannot create the ranks' records: " + e.getMessage(), e);
        }
    }

    /** A first pod without ranks has no engine. The engines then number the pods from the second. */
    static int podsWithoutEngine(Message.Peer first) {
        return first.ranks() == 0 ? 1 : 0;
    }

    /** Registering large arenas for RDMA takes long, so this must not run on the loop. */
    void start(List<Message.Peer> roster, byte[] token, EngineListener listener) {
        int skipped = podsWithoutEngine(roster.getFirst());
        List<Message.Peer> peers = roster.subList(skipped, roster.size());
        List<Membership.Pod> pods = peers.stream()
                .map(peer -> new Membership.Pod(
                        peer.name(), peer.role(), peer.node(), peer.host(), peer.firstRank(), peer.ranks()))
                .toList();
        List<byte[]> addresses = peers.stream()
                .map(peer -> Base64.getDecoder().decode(peer.transportAddress()))
                .toList();
        engine.start(new Membership(pods, shape.index() - skipped), addresses, token, listener);
    }

    /** Must not run on the loop either. */
    void close() {
        records.close();
        engine.close();
    }

    void ranksExited(List<Integer> ranks, String how) {
        ranks.forEach(rank -> engine.rankExited(rank, how));
    }

    void abort(String reason) {
        engine.abort(reason);
    }

    /** The engine's state, with the calls that the ranks have recorded. */
    EngineSnapshot snapshot() {
        EngineSnapshot own = engineSnapshot();
        List<EngineSnapshot.Rank> ranks = own.ranks().stream()
                .map(rank -> records.calls(rank.rank(), 0)
                        .map(recorded -> RankRecords.merge(rank, recorded))
                        .orElse(rank))
                .toList();
        return new EngineSnapshot(ranks, own.calls(), own.lanes(), own.traffic(), own.load());
    }

    /** With the lanes of connections that have closed since. */
    private EngineSnapshot engineSnapshot() {
        EngineSnapshot now = engine.snapshot();
        laneTable.update(now.lanes());
        load.check(now.load(), System.nanoTime()).ifPresent(Log::warn);
        return new EngineSnapshot(now.ranks(), now.calls(), laneTable.lanes(), now.traffic(), now.load());
    }

    boolean hasSeenCall() {
        return engine.hasSeenCall();
    }

    boolean isInCall(int rank) {
        return engine.snapshot().ranks().stream()
                .anyMatch(state -> state.rank() == rank && !state.currentCall().isEmpty());
    }

    Message.Heartbeat heartbeat() {
        boolean attached = false;
        boolean callFailed = false;
        long longestWaitMs = 0;
        for (EngineSnapshot.Rank rank : snapshot().ranks()) {
            attached |= rank.attached();
            callFailed |= rank.lastCallFailed();
            longestWaitMs = Math.max(longestWaitMs, rank.waitedMs());
        }
        return new Message.Heartbeat(attached, laneTable.labels(), laneTable.slowLabels(), longestWaitMs, callFailed);
    }

    Message.Done done() {
        return new Message.Done(pod.settings().mpi().collectives() ? records.collectiveBytes() : null);
    }

    Message.ReportReply report(long id, int recentCalls, RankHistory history) {
        int each = Math.min(recentCalls, MAX_REPORTED_CALLS / shape.ranks());
        List<JobReport.Rank> ranks = new ArrayList<>();
        List<RankGroups> groups = new ArrayList<>();
        for (EngineSnapshot.Rank rank : engineSnapshot().ranks()) {
            Optional<RecordedRank> recorded = records.calls(rank.rank(), each);
            ranks.add(describe(rank, recorded.orElse(null), history, each));
            recorded.map(records::groupsOf).ifPresent(groups::add);
        }
        JobReport.Pod own = new JobReport.Pod(
                shape.index(), pod.identity().name(), pod.identity().node(), laneTable.labels(), ranks);
        return new Message.ReportReply(id, own, groups.isEmpty() ? null : groups);
    }

    private JobReport.Rank describe(
            EngineSnapshot.Rank inEngine, @Nullable RecordedRank recorded, RankHistory history, int calls) {
        EngineSnapshot.Rank rank = recorded == null ? inEngine : RankRecords.merge(inEngine, recorded);
        return new JobReport.Rank(
                recorded == null ? rank.rank() : recorded.rank(),
                rank.attached() || recorded != null,
                history.exitOf(rank.rank()),
                rank.currentCall(),
                rank.inCollective(),
                rank.waitedMs(),
                rank.waitingFor(),
                rank.lastCall(),
                rank.waitedNs() / 1000,
                lastCalls(rank.rank(), recorded, calls),
                recorded == null
                        ? null
                        : new JobReport.Recorded(
                                recorded.current().map(LibraryCall::operation).orElse(""), null),
                records.collectiveBytes(rank.rank()).orElse(null));
    }

    /** The engine's record of calls is lost with the attempt, so the log keeps a copy. */
    void logLastCalls() {
        for (int rank = shape.firstRank(); shape.holds(rank); rank++) {
            List<JobReport.Call> calls =
                    lastCalls(rank, records.calls(rank, LOGGED_CALLS).orElse(null), LOGGED_CALLS);
            if (!calls.isEmpty()) {
                Log.info("the last calls of rank " + rank + ":\n"
                        + calls.stream().map(PodEngine::describe).collect(Collectors.joining("\n")));
            }
        }
    }

    private List<JobReport.Call> lastCalls(int rank, @Nullable RecordedRank recorded, int max) {
        if (max <= 0) {
            return List.of();
        }
        List<JobReport.Call> all = new ArrayList<>();
        for (RecordedCall call : engine.recentCalls(rank)) {
            all.add(new JobReport.Call(
                    call.name(), call.bytes(), call.startEpochMicros(), call.durationNs() / 1000, outcome(call)));
        }
        if (recorded != null) {
            all.addAll(RankRecords.recentCalls(recorded));
            all.sort(Comparator.comparingLong(JobReport.Call::startMicros));
        }
        return List.copyOf(all.subList(Math.max(0, all.size() - max), all.size()));
    }

    private static String outcome(RecordedCall call) {
        return switch (call.outcome()) {
            case COMPLETED -> "ok";
            case FAILED -> "failed";
            case PENDING -> "pending";
        };
    }

    private static String describe(JobReport.Call call) {
        return String.format(
                Locale.ROOT,
                "%s %s, %d bytes: %s after %.3f ms",
                Instant.EPOCH.plus(call.startMicros(), ChronoUnit.MICROS),
                call.name(),
                call.bytes(),
                call.outcome(),
                call.micros() / 1e3);
    }
}
