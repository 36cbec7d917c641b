package io.commjob.sidecar.coordinator;

import io.commjob.control.protocol.Message;
import io.commjob.control.protocol.Message.ReportRequest.Depth;
import io.commjob.control.protocol.MessageCodec;
import io.commjob.control.settings.Order;
import io.commjob.control.settings.Relay;
import io.commjob.control.settings.SidecarSettings;
import io.commjob.control.settings.SidecarSettings.Rdma;
import io.commjob.control.status.AttemptStatus;
import io.commjob.control.status.AttemptStatus.State;
import io.commjob.control.status.Cause;
import io.commjob.control.status.Cause.Kind;
import io.commjob.control.status.CollectiveBytes;
import io.commjob.control.status.FailureRecord;
import io.commjob.control.support.ApiVersion;
import io.commjob.control.support.MessageFormat;
import io.commjob.sidecar.check.CheckVerdict;
import io.commjob.sidecar.exchange.ExchangeServer;
import io.commjob.sidecar.rendezvous.ControlConnection;
import io.commjob.sidecar.rendezvous.HeartbeatMonitor;
import io.commjob.sidecar.rendezvous.JobSecret;
import io.commjob.sidecar.support.ControlLoop;
import io.commjob.sidecar.support.Log;
import io.commjob.sidecar.support.StatusPublisher;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Coordinates one attempt: admits the pods, monitors them and decides the outcome. Runs on the coordinator's loop. */
final class AttemptCoordinator {
    /** Time for launchers to report the ranks that they killed when the grace period ended. */
    private static final Duration DRAIN_MARGIN = Duration.ofSeconds(2);

    /** Time for a pod's order to arrive, and for its arenas to be allocated. */
    private static final Duration JOIN_MARGIN = Duration.ofMinutes(2);

    /** After one of these no collective can finish, so draining is of no further use. */
    private static final Set<Kind> ENDS_DRAIN =
            Set.of(Kind.SIDECAR_LOST, Kind.POD_UNREACHABLE, Kind.LAUNCHER_LOST, Kind.LAUNCHER_FROZEN, Kind.LINK_FAILED);

    /** After one of these, the ranks' calls and stacks are worth keeping. */
    private static final Set<Kind> RECORDED = Set.of(Kind.RANK_FAILED, Kind.RANK_MISSING, Kind.STALLED);

    /** Of all ranks together, so that the record fits the sidecar's heap. */
    private static final int MAX_RECORDED_CALLS = 32_768;

    final int attempt;
    private final SidecarSettings settings;
    private final ControlLoop loop;
    private final StatusPublisher publisher;
    private final Runnable beforeRoster;
    private final NavigableMap<Integer, JoinedPod> pods = new TreeMap<>();
    private final Set<JoinedPod> donePods = new HashSet<>();
    private final ReportCollector reports;
    private final StallDetector stalls;
    private final FirstCause firstCause;
    private final ExchangeServer exchange;
    private final ControlLoop.Timer ticks;
    private final Map<Integer, Message.LinkResults> linkResults = new TreeMap<>();
    private Duration joiningFor = Duration.ZERO;
    private long awaitedPods;
    private State state = State.JOINING;
    private @Nullable Cause cause;
    private @Nullable CollectiveBytes collectiveBytes;
    private FirstCause.@Nullable Candidate queried;

    /** What the ranks were doing when the attempt failed. */
    @Nullable CompletableFuture<ReportCollector.Result> atFailure;

    /** Read by the pod's own loop. */
    volatile boolean anyPodSuspect;

    AttemptCoordinator(
            SidecarSettings settings, int attempt, ControlLoop loop, StatusPublisher publisher, Runnable beforeRoster) {
        this.settings = settings;
        this.attempt = attempt;
        this.loop = loop;
        this.publisher = publisher;
        this.beforeRoster = beforeRoster;
        this.reports = new ReportCollector(loop);
        this.stalls = new StallDetector(
                reports,
                settings.timeouts().stall(),
                settings.attempts().stallTimeout(),
                this::publish,
                this::endStall);
        this.firstCause = new FirstCause(this::peers, stalls::blockerOf);
        this.exchange = new ExchangeServer(
                settings.timeouts(), this::peers, this::send, failure -> fault(Message.Fault.of(failure)));
        this.ticks = loop.every(HeartbeatMonitor.interval(settings.timeouts().peer()), this::tick);
        publish();
    }

    void join(ControlConnection connection, Message.Join join) {
        if (state == State.JOINING) {
            JoinValidation.checkJoin(Message.JobParameters.of(settings), join).ifPresent(this::end);
        }
        JoinedPod earlier = pods.get(join.index());
        if (state.ended()) {
            connection.closeWith(new Message.End(cause));
        } else if (earlier != null) {
            connection.closeWith(new Message.Refused("pod %s has already joined attempt %d with index %d"
                    .formatted(earlier.peer().name(), attempt, join.index())));
        } else {
            JoinedPod pod = new JoinedPod(connection, join);
            pods.put(pod.index(), pod);
            connection.listen(loop, message -> received(pod, message), () -> lost(pod, false));
            if (pods.size() == settings.shape().pods()) {
                JoinValidation.checkRanks(peers(), settings.shape().worldSize())
                        .or(() -> CheckVerdict.ofCommands(
                                pods.values().stream()
                                        .map(each -> each.join.checkFailure())
                                        .filter(Objects::nonNull)
                                        .toList(),
                                pods.size()))
                        .ifPresentOrElse(this::end, this::start);
            }
        }
    }

    void collectReports(int recentCalls, @Nullable Depth depth, Consumer<ReportCollector.Result> consumer) {
        reports.collect(state == State.JOINING ? List.of() : pods.values(), recentCalls, depth, consumer);
    }

    void relay(Relay relay) {
        // Pods that were replaced for an attempt in between are not among those named.
        if (!(relay.order() instanceof Order.Run run) || run.attempt() == attempt + 1) {
            byte[] frame = MessageCodec.encode(new Message.Relay(relay.order().text()));
            pods.values().stream()
                    .filter(pod -> !relay.replaced().contains(pod.index()))
                    .forEach(pod -> pod.connection.send(frame));
        }
    }

    void close() {
        ticks.cancel();
        pods.values().forEach(pod -> pod.connection.close());
    }

    private List<Message.Peer> peers() {
        return pods.values().stream().map(JoinedPod::peer).toList();
    }

    private void start() {
        beforeRoster.run();
        awaitedPods = pods.values().stream().filter(pod -> !pod.join.helper()).count();
        enter(State.RUNNING, null, new Message.Roster(JobSecret.nonce(), peers()));
    }

    private void received(JoinedPod pod, Message message) {
        pod.monitor.reset();
        switch (message) {
            case Message.Heartbeat heartbeat -> heartbeat(pod, heartbeat);
            case Message.Fault fault -> fault(fault);
            case Message.FaultReply _ -> resolveFaults();
            case Message.Done done -> done(pod, done.collectiveBytes());
            case Message.Started _ -> {
                pod.started = true;
                publish();
            }
            case Message.LinkResults results -> linksMeasured(pod, results);
            case Message.Exchange request -> exchange.received(pod.index(), request);
            case Message.ReportReply reply -> reports.received(pod, reply);
            case Message.Remote remote when settings.mpi().launchOnce() -> forward(pod, remote);
            default -> Log.warn(pod.peer().describe() + " sent an unexpected message: " + message.getClass());
        }
    }

    private void linksMeasured(JoinedPod pod, Message.LinkResults results) {
        linkResults.put(pod.index(), results);
        if (state == State.RUNNING
                && linkResults.size()
                        == peers().stream().filter(peer -> peer.ranks() > 0).count()) {
            CheckVerdict.ofLinks(peers(), linkResults)
                    .ifPresentOrElse(this::end, () -> broadcast(new Message.LinksPassed()));
        }
    }

    /** Under a node check, a pod that cannot reach this one must not hold up the job for ever. */
    private void checkLatePods(Duration interval) {
        Duration checkTimeout = settings.attempts().checkTimeout();
        joiningFor = joiningFor.plus(interval);
        if (checkTimeout != null) {
            Duration limit = settings.timeouts()
                    .grace()
                    .plus(JOIN_MARGIN)
                    .plus(settings.attempts().checkCommand() ? checkTimeout : Duration.ZERO);
            if (joiningFor.compareTo(limit) > 0) {
                end(CheckVerdict.ofLatePods(missingIndexes(), settings.shape().pods(), limit));
            }
        }
    }

    private void endStall(Cause stall) {
        if (state == State.RUNNING) {
            end(stall);
        }
    }

    private void forward(JoinedPod sender, Message.Remote remote) {
        JoinedPod receiver = pods.get(remote.pod());
        if (receiver != null && state != State.JOINING) {
            receiver.connection.send(new Message.Remote(sender.index(), remote.end(), remote.step(), remote.data()));
        }
    }

    private void heartbeat(JoinedPod pod, Message.Heartbeat heartbeat) {
        pod.heartbeat = heartbeat;
        pod.heartbeatAtNs = System.nanoTime();
        boolean rdmaRequired = settings.transport().rdma() == Rdma.REQUIRED;
        if (state == State.RUNNING && rdmaRequired && !heartbeat.slowLanes().isEmpty()) {
            String message = "RDMA is required, and " + LaneSummary.withoutRdma(pod);
            end(Cause.ofPod(
                    Kind.RDMA_UNAVAILABLE, message, pod.index(), pod.peer().name()));
        }
    }

    private void fault(Message.Fault fault) {
        Kind kind = fault.cause().kind();
        if (exchange.followsFromAnotherRank(fault.cause())) {
            return;
        }
        if (state == State.DRAINING && ENDS_DRAIN.contains(kind)) {
            end(cause);
        } else if (state == State.RUNNING && kind != Kind.TERMINATED) {
            firstCause.offer(fault).ifPresent(this::end);
            if (queried == null) {
                resolveFaults();
            }
        } else if (state == State.RUNNING && !firstCause.hasPending()) {
            enter(State.DRAINING, fault.cause(), new Message.Drain(fault.cause()));
            loop.after(settings.timeouts().grace().plus(DRAIN_MARGIN), () -> end(fault.cause()));
        }
    }

    /**
     * Asks the pod that the pending faults point to, and ends the attempt if its reply changes nothing. A pod that does
     * not reply misses its heartbeats too, and that loss is then the cause.
     */
    private void resolveFaults() {
        if (state != State.RUNNING || !firstCause.hasPending()) {
            return;
        }
        FirstCause.Candidate best = firstCause.best();
        JoinedPod suspect = pods.get(best.cause().pod());
        if (best.query() == null || suspect == null || best.equals(queried)) {
            end(best.cause());
            return;
        }
        queried = best;
        Duration deadline = Message.FaultQuery.EXIT_TIMEOUT;
        if (suspect.join.answersFaultQuery()) {
            suspect.connection.send(best.query());
            deadline = deadline.plus(settings.timeouts().peer());
        }
        loop.after(deadline, () -> end(firstCause.best().cause()));
    }

    private void done(JoinedPod pod, @Nullable CollectiveBytes bytes) {
        if (bytes != null) {
            collectiveBytes = collectiveBytes == null ? bytes : collectiveBytes.plus(bytes);
        }
        if (pod.index() == 0 && settings.mpi().launchOnce()) {
            broadcast(new Message.CommandEnded());
        }
        if (!pod.join.helper() && !donePods.contains(pod)) {
            awaitedPods--;
        }
        boolean onlyHelpersRun = state == State.RUNNING && awaitedPods == 0;
        if (donePods.add(pod) && (donePods.size() == settings.shape().pods() || onlyHelpersRun)) {
            end(firstCause.hasPending() ? firstCause.best().cause() : cause);
        }
    }

    private void lost(JoinedPod pod, boolean silent) {
        pod.lost = true;
        if (state == State.JOINING) {
            pods.remove(pod.index());
        } else if (state == State.RUNNING || (state == State.DRAINING && !donePods.contains(pod))) {
            Duration timeout = settings.timeouts().peer();
            fault(Message.Fault.of(HeartbeatMonitor.causeOfLoss(peers(), pod.index(), 0, silent, timeout)));
        }
        pod.connection.close(); // after End was queued, so that a frozen sidecar reads it if it resumes
    }

    private void end(@Nullable Cause reason) {
        if (!state.ended()) {
            boolean ranksFailed = state == State.RUNNING && reason != null && RECORDED.contains(reason.kind());
            enter(
                    reason == null ? State.SUCCEEDED : State.FAILED,
                    reason,
                    new Message.End(reason, ranksFailed ? recordFailure() : null));
        }
    }

    private Message.ReportRequest recordFailure() {
        atFailure = new CompletableFuture<>();
        int calls = Math.clamp(MAX_RECORDED_CALLS / settings.shape().worldSize(), 1, FailureRecord.MAX_CALLS);
        return reports.expect(pods.values(), calls, Depth.STACKS, atFailure::complete);
    }

    private void enter(State next, @Nullable Cause reason, Message announcement) {
        state = next;
        cause = reason;
        broadcast(announcement);
        publish();
    }

    private void tick() {
        broadcast(new Message.Ping());
        for (JoinedPod pod : List.copyOf(pods.values())) {
            if (!pod.lost && pod.monitor.expiresOnTick()) {
                lost(pod, true);
            }
        }
        anyPodSuspect = pods.values().stream().anyMatch(pod -> !pod.lost && pod.monitor.isSuspect());
        if (state == State.RUNNING) {
            stalls.tick(pods.values());
            exchange.tick(HeartbeatMonitor.interval(settings.timeouts().peer()));
        } else if (state == State.JOINING) {
            checkLatePods(HeartbeatMonitor.interval(settings.timeouts().peer()));
        }
        publish();
    }

    private void send(int index, Message message) {
        Objects.requireNonNull(pods.get(index)).connection.send(message);
    }

    private void broadcast(Message message) {
        byte[] frame = MessageCodec.encode(message);
        pods.values().forEach(pod -> pod.connection.send(frame));
    }

    private void publish() {
        LaneSummary summary = LaneSummary.of(pods.values(), settings.transport().rdma() != Rdma.DISABLED);
        publisher.publish(new AttemptStatus(
                ApiVersion.CURRENT,
                settings.job(),
                attempt,
                0,
                state,
                state == State.JOINING ? missingPods() : null,
                summary.attached(),
                summary.lanes(),
                summary.degraded(),
                state == State.RUNNING ? exchange.stall().orElse(stalls.stall()) : null,
                cause,
                state == State.SUCCEEDED ? collectiveBytes : null,
                LaneSummary.firstSentence(pods.values(), Message.Heartbeat::separateWorlds),
                settings.attempts().flexible() ? unstartedRoles() : null));
    }

    private List<String> unstartedRoles() {
        return pods.values().stream()
                .filter(pod -> !pod.started)
                .map(pod -> pod.peer().role())
                .distinct()
                .toList();
    }

    private List<Integer> missingIndexes() {
        return IntStream.range(0, settings.shape().pods())
                .filter(index -> !pods.containsKey(index))
                .boxed()
                .toList();
    }

    private String missingPods() {
        int expected = settings.shape().pods();
        List<Integer> missing = missingIndexes();
        String noun = missing.size() == 1 ? "the pod with index" : "the pods with indexes";
        return "%d of %d pods have joined; waiting for %s %s"
                .formatted(pods.size(), expected, noun, MessageFormat.list(missing));
    }
}
