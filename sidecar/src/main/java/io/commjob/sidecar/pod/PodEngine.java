package io.commjob.sidecar.pod;

import io.commjob.channel.ChannelFiles;
import io.commjob.control.protocol.Message;
import io.commjob.control.protocol.RankGroups;
import io.commjob.control.settings.PodShape;
import io.commjob.control.status.JobReport;
import io.commjob.control.support.Text;
import io.commjob.engine.Engine;
import io.commjob.engine.api.EngineListener;
import io.commjob.engine.api.EngineSnapshot;
import io.commjob.engine.api.Membership;
import io.commjob.engine.api.RecordedCall;
import io.commjob.engine.system.CpuLimit;
import io.commjob.sidecar.check.LinkProbe;
import io.commjob.sidecar.metrics.Metrics;
import io.commjob.sidecar.monitor.Findings;
import io.commjob.sidecar.monitor.NcclRas;
import io.commjob.sidecar.monitor.RankMonitors;
import io.commjob.sidecar.record.LibraryCall;
import io.commjob.sidecar.record.RecordedRank;
import io.commjob.sidecar.support.Log;
import java.io.IOException;
import java.lang.ref.Reference;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Adapts one attempt's engine and records to the control messages. Their last state stays readable after closing. */
final class PodEngine {
    /** How many calls a pod reports at most, so that its report fits a control message. */
    private static final int MAX_REPORTED_CALLS = 16_384;

    private static final int MAX_STACK_CHARS = 16 << 10;
    private static final int MAX_REPORTED_STACK_CHARS = 512 << 10;
    private static final int LOGGED_CALLS = 8;

    private final Engine engine;
    private final RankRecords records;
    private final RankMonitors monitors;
    private final Findings findings;
    private final NcclRas ncclRas = new NcclRas();
    private final LocalPod pod;
    private final PodShape shape;
    private final LaneTable laneTable = new LaneTable();
    private final LoadMonitor load = new LoadMonitor(() -> CpuLimit.throttledNs(Path.of("/")), System.nanoTime());

    private volatile @Nullable LinkProbe linkProbe;

    private PodEngine(Engine engine, RankRecords records, RankMonitors monitors, LocalPod pod) {
        this.monitors = monitors;
        this.findings = new Findings(monitors, pod.settings().shape(), pod.describe());
        this.engine = engine;
        this.records = records;
        this.pod = pod;
        this.shape = pod.settings().shape();
    }

    /** Closes the engine if it fails. */
    static PodEngine of(Engine engine, LocalPod pod, int attempt) throws IOException {
        try {
            Path socket = ChannelFiles.attempt(pod.settings().directory().root(), attempt)
                    .resolve(ChannelFiles.MONITOR);
            RankMonitors monitors = new RankMonitors(socket, pod.settings().shape());
            try {
                return new PodEngine(
                        engine, new RankRecords(pod.settings(), attempt, monitors::isUnresponsive), monitors, pod);
            } catch (IOException e) {
                monitors.close();
                throw e;
            }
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
        engine.start(new Membership(pods, shape.index() - skipped), addressesOf(peers), token, listener);
    }

    /** Before {@link #start}, and not on the loop. It reports its own links, and answers other pods until the test has ended. */
    void testLinks(List<Message.Peer> roster, byte[] token, Consumer<Message> coordinator, BooleanSupplier ended) {
        int skipped = podsWithoutEngine(roster.getFirst());
        List<Message.Peer> peers = roster.subList(skipped, roster.size());
        int self = shape.index() - skipped;
        LinkProbe probe =
                new LinkProbe(engine.connect(self, addressesOf(peers), token, (_, _) -> {}), self, peers.size(), ended);
        linkProbe = probe;
        coordinator.accept(new Message.LinkResults(
                probe.measure(pod.settings().timeouts().peer()).stream()
                        .map(link -> new Message.LinkResults.Link(link.peer() + skipped, link.micros()))
                        .toList()));
        probe.answerOthers();
    }

    private static List<byte[]> addressesOf(List<Message.Peer> peers) {
        return peers.stream()
                .map(peer -> Base64.getDecoder().decode(peer.transportAddress()))
                .toList();
    }

    /** Must not run on the loop either. */
    void close() {
        records.close();
        monitors.close();
        try {
            engine.close();
        } finally {
            Reference.reachabilityFence(linkProbe);
        }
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
        return new Message.Heartbeat(
                attached,
                lanes(),
                laneTable.slowLabels(),
                longestWaitMs,
                callFailed,
                findings.ncclWithoutRdma().orElse(null),
                findings.separateWorlds(pod.settings().timeouts().stall()).orElse(null));
    }

    private List<String> lanes() {
        return Stream.concat(laneTable.labels().stream(), findings.ncclLanes().stream())
                .toList();
    }

    /** How many collectives each rank has entered in each group of another library. */
    List<Metrics.GroupProgress> groupProgress() {
        List<Metrics.GroupProgress> all = new ArrayList<>();
        for (int rank = shape.firstRank(); shape.holds(rank); rank++) {
            records.calls(rank, 0)
                    .ifPresent(recorded -> recorded.groups()
                            .forEach(group -> all.add(new Metrics.GroupProgress(
                                    recorded.rank(),
                                    recorded.groupNames().getOrDefault(group.id(), ""),
                                    group.entered()))));
        }
        return all;
    }

    /** Call it before {@link #report}, which reads what the ranks have written by then. */
    CompletableFuture<?> refresh(Message.ReportRequest request) {
        if (request.depth() != null && shape.firstRank() == 0) {
            findings.ncclRasPort().ifPresent(ncclRas::ask); // any one process answers for all
        }
        return monitors.refresh(request.depth() != null);
    }

    Message.Done done() {
        return new Message.Done(pod.settings().mpi().collectives() ? records.collectiveBytes() : null);
    }

    Message.ReportReply report(Message.ReportRequest request, RankHistory history) {
        int each = Math.min(request.recentCalls(), MAX_REPORTED_CALLS / shape.ranks());
        List<JobReport.Rank> ranks = new ArrayList<>();
        List<RankGroups> groups = new ArrayList<>();
        for (EngineSnapshot.Rank rank : engineSnapshot().ranks()) {
            Optional<RecordedRank> recorded = records.calls(rank.rank(), each);
            ranks.add(describe(rank, recorded.orElse(null), history, each, request.depth() != null));
            recorded.map(records::groupsOf).ifPresent(groups::add);
        }
        JobReport.Pod own = new JobReport.Pod(
                shape.index(), pod.identity().name(), pod.identity().node(), lanes(), ranks);
        return new Message.ReportReply(
                request.id(),
                own,
                groups.isEmpty() ? null : groups,
                request.depth() == Message.ReportRequest.Depth.STACKS ? stacks(ranks) : null,
                ncclRas.verdict().orElse(null));
    }

    private List<JobReport.Stack> stacks(List<JobReport.Rank> ranks) {
        int maxChars = Math.min(MAX_STACK_CHARS, MAX_REPORTED_STACK_CHARS / shape.ranks());
        List<JobReport.Stack> stacks = new ArrayList<>();
        for (int local = 0; local < ranks.size(); local++) {
            JobReport.Rank rank = ranks.get(local);
            String none = rank.exit().isEmpty()
                    ? Objects.requireNonNullElse(rank.whereabouts(), "has no monitor")
                    : rank.exit();
            String text = monitors.stack(shape.firstRank() + local).orElse("  (no stack: the process " + none + ")");
            stacks.add(new JobReport.Stack(List.of(rank.rank()), Text.clip(text, maxChars)));
        }
        return stacks;
    }

    private JobReport.Rank describe(
            EngineSnapshot.Rank inEngine,
            @Nullable RecordedRank recorded,
            RankHistory history,
            int calls,
            boolean located) {
        EngineSnapshot.Rank rank = recorded == null ? inEngine : RankRecords.merge(inEngine, recorded);
        return new JobReport.Rank(
                recorded == null ? rank.rank() : recorded.rank(),
                rank.attached() || recorded != null,
                history.exitOf(rank.rank()),
                rank.currentCall(),
                rank.inCollective(),
                rank.waitedMs(),
                rank.waitingFor(),
                monitors.isUnresponsive(rank.rank()) ? inEngine.lastCall() : rank.lastCall(),
                rank.waitedNs() / 1000,
                lastCalls(rank.rank(), recorded, calls),
                recorded == null
                        ? null
                        : new JobReport.Recorded(
                                recorded.current().map(LibraryCall::operation).orElse(""), null),
                records.collectiveBytes(rank.rank()).orElse(null),
                located || monitors.isUnresponsive(rank.rank())
                        ? monitors.whereabouts(rank.rank()).orElse(null)
                        : null);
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
