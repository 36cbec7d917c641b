package io.commjob.sidecar.coordinator;

import io.commjob.control.protocol.Message;
import io.commjob.control.protocol.MessageCodec;
import io.commjob.control.settings.SidecarSettings;
import io.commjob.control.settings.SidecarSettings.Rdma;
import io.commjob.control.status.AttemptStatus;
import io.commjob.control.status.AttemptStatus.State;
import io.commjob.control.status.Cause;
import io.commjob.control.status.Cause.Kind;
import io.commjob.control.support.ApiVersion;
import io.commjob.control.support.MessageFormat;
import io.commjob.sidecar.rendezvous.Connection;
import io.commjob.sidecar.rendezvous.JobSecret;
import io.commjob.sidecar.rendezvous.Pulse;
import io.commjob.sidecar.support.Log;
import io.commjob.sidecar.support.Loop;
import io.commjob.sidecar.support.StatusBoard;
import java.time.Duration;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The coordinator's side of one attempt: it gathers the pods, watches them and says how it ended. Runs on one loop. */
final class Coordination {
    /** Time for launchers to report the ranks that they killed when the grace period ended. */
    private static final Duration DRAIN_MARGIN = Duration.ofSeconds(2);

    private final SidecarSettings settings;
    private final int attempt;
    private final Loop loop;
    private final StatusBoard board;
    private final Runnable beforeRoster;
    private final NavigableMap<Integer, Seat> seats = new TreeMap<>();
    private final Survey survey;
    private final StallWatch stalls;
    private final Loop.Timer turns;
    private FirstCause firstCause = new FirstCause(List.of());
    private State state = State.JOINING;
    private @Nullable Cause cause;
    private int donePods;

    /** Read by the pod's own loop. */
    volatile boolean somePodIsFading;

    Coordination(SidecarSettings settings, int attempt, Loop loop, StatusBoard board, Runnable beforeRoster) {
        this.settings = settings;
        this.attempt = attempt;
        this.loop = loop;
        this.board = board;
        this.beforeRoster = beforeRoster;
        this.survey = new Survey(loop);
        this.stalls = new StallWatch(survey, settings.timeouts().stall(), this::publish);
        this.turns = loop.every(Pulse.interval(settings.timeouts().peer()), this::turn);
        publish();
    }

    int attempt() {
        return attempt;
    }

    void join(Connection connection, Message.Join join) {
        if (state == State.JOINING) {
            Agreement.objection(Message.JobParameters.of(settings), join).ifPresent(this::end);
        }
        Seat taken = seats.get(join.index());
        if (state.ended()) {
            connection.send(new Message.End(cause));
            connection.close();
        } else if (taken != null) {
            connection.send(new Message.Refused(
                    "pod " + taken.peer().name() + " already holds place " + join.index() + " in attempt " + attempt));
            connection.close();
        } else {
            Seat seat = new Seat(connection, join);
            seats.put(seat.index(), seat);
            connection.listen(loop, message -> received(seat, message), () -> lost(seat, false));
            if (seats.size() == settings.shape().pods()) {
                start();
            }
        }
    }

    void survey(int recentCalls, Consumer<Survey.Result> reader) {
        survey.ask(state == State.JOINING ? List.of() : seats.values(), recentCalls, reader);
    }

    void close() {
        turns.cancel();
        seats.values().forEach(seat -> seat.connection.close());
    }

    private void start() {
        List<Message.Peer> peers = seats.values().stream().map(Seat::peer).toList();
        Optional<Cause> gap = Agreement.gap(peers, settings.shape().worldSize());
        if (gap.isPresent()) {
            end(gap.get());
            return;
        }
        beforeRoster.run();
        firstCause = new FirstCause(peers);
        state = State.RUNNING;
        broadcast(new Message.Roster(JobSecret.nonce(), peers));
        publish();
    }

    private void received(Seat seat, Message message) {
        seat.pulse.heard();
        switch (message) {
            case Message.Heartbeat heartbeat -> heartbeat(seat, heartbeat);
            case Message.Fault fault -> fault(fault);
            case Message.Done _ -> done(seat);
            case Message.ReportReply answer -> survey.answered(seat, answer);
            default ->
                Log.warn("pod " + seat.peer().name() + " sent a stray "
                        + message.getClass().getSimpleName());
        }
    }

    private void heartbeat(Seat seat, Message.Heartbeat heartbeat) {
        seat.heartbeat = heartbeat;
        if (state == State.RUNNING
                && settings.transport().rdma() == Rdma.REQUIRED
                && !heartbeat.slowLanes().isEmpty()) {
            end(blame(Kind.RDMA_UNAVAILABLE, "RDMA is required, and " + WireSummary.withoutRdma(seat), seat));
        }
    }

    private void fault(Message.Fault fault) {
        Kind kind = fault.cause().kind();
        if (state == State.DRAINING
                && (kind == Kind.SIDECAR_LOST || kind == Kind.POD_UNREACHABLE || kind == Kind.LAUNCHER_LOST)) {
            end(cause); // a pod is gone, so no collective can finish
        } else if (state != State.RUNNING) {
            return;
        } else if (kind == Kind.TERMINATED) {
            if (!firstCause.isHolding()) {
                drain(fault.cause());
            }
        } else {
            boolean wasHolding = firstCause.isHolding();
            firstCause.offer(fault).ifPresent(this::end);
            if (state == State.RUNNING && !wasHolding) {
                loop.after(FirstCause.PATIENCE, this::settle);
            }
        }
    }

    private void settle() {
        IntUnaryOperator behind = stalls.behind();
        Cause best = firstCause.settle(behind);
        if (best.kind() == Kind.RANK_MISSING) {
            loop.after(FirstCause.PATIENCE_FOR_AN_EXIT, () -> end(firstCause.settle(behind)));
        } else {
            end(best);
        }
    }

    private void drain(Cause reason) {
        state = State.DRAINING;
        cause = reason;
        broadcast(new Message.Drain(reason));
        publish();
        loop.after(settings.timeouts().grace().plus(DRAIN_MARGIN), () -> end(reason));
    }

    private void done(Seat seat) {
        if (!seat.done) {
            seat.done = true;
            if (++donePods == settings.shape().pods()) {
                end(firstCause.isHolding() ? firstCause.settle(stalls.behind()) : cause);
            }
        }
    }

    private void lost(Seat seat, boolean silent) {
        seat.lost = true;
        if (state == State.JOINING) {
            seats.remove(seat.index());
        } else if (state == State.RUNNING || !seat.done) {
            fault(new Message.Fault(silent ? silence(seat) : death(seat), null, null));
        }
        seat.connection.close(); // after the end was sent, which a sidecar that thaws can then read
    }

    private Cause death(Seat seat) {
        return blame(Kind.SIDECAR_LOST, "the sidecar of " + seat.peer().describe() + " died", seat);
    }

    private Cause silence(Seat seat) {
        Message.Peer own = Objects.requireNonNull(seats.get(0)).peer();
        return blame(
                Kind.POD_UNREACHABLE,
                Pulse.explainSilence(seat.peer(), own, settings.timeouts().peer()),
                seat);
    }

    private static Cause blame(Kind kind, String message, Seat seat) {
        return Cause.ofPod(kind, message, seat.index(), seat.peer().name());
    }

    private void end(@Nullable Cause reason) {
        if (!state.ended()) {
            cause = reason;
            state = reason == null ? State.SUCCEEDED : State.FAILED;
            broadcast(new Message.End(reason));
            publish();
        }
    }

    private void turn() {
        broadcast(new Message.Ping());
        for (Seat seat : List.copyOf(seats.values())) {
            if (!seat.lost && seat.pulse.lostAfterTurn()) {
                lost(seat, true);
            }
        }
        somePodIsFading = seats.values().stream().anyMatch(seat -> !seat.lost && seat.pulse.isFading());
        if (state == State.RUNNING) {
            stalls.turn(seats.values());
        }
        publish();
    }

    private void broadcast(Message message) {
        byte[] frame = MessageCodec.encode(message);
        seats.values().forEach(seat -> seat.connection.send(frame));
    }

    private void publish() {
        WireSummary wire = WireSummary.of(seats.values(), settings.transport().rdma() != Rdma.DISABLED);
        board.publish(new AttemptStatus(
                ApiVersion.CURRENT,
                settings.job(),
                attempt,
                0,
                state,
                state == State.JOINING ? missingPods() : null,
                wire.attached(),
                wire.lanes(),
                wire.degraded(),
                state == State.RUNNING ? stalls.stall() : null,
                cause));
    }

    private String missingPods() {
        int pods = settings.shape().pods();
        List<Integer> missing = IntStream.range(0, pods)
                .filter(index -> !seats.containsKey(index))
                .boxed()
                .toList();
        return "%d of %d pods have joined; waiting for %s %s"
                .formatted(
                        seats.size(),
                        pods,
                        missing.size() == 1 ? "the pod with index" : "the pods with indexes",
                        MessageFormat.list(missing));
    }
}
