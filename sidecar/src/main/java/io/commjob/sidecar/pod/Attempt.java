package io.commjob.sidecar.pod;

import io.commjob.control.protocol.Message;
import io.commjob.control.settings.Order;
import io.commjob.control.settings.SidecarSettings;
import io.commjob.control.status.AttemptStatus;
import io.commjob.control.status.AttemptStatus.State;
import io.commjob.control.status.Cause;
import io.commjob.control.status.Cause.Kind;
import io.commjob.control.support.Durations;
import io.commjob.control.support.Text;
import io.commjob.engine.api.EngineException;
import io.commjob.engine.api.EngineListener;
import io.commjob.engine.api.TransportException;
import io.commjob.sidecar.rendezvous.Member;
import io.commjob.sidecar.rendezvous.Pulse;
import io.commjob.sidecar.support.Log;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * This pod's part in one attempt: prepare the engine, join once the launcher is there, start the ranks, report what
 * becomes of them, and release the engine when the attempt has ended and the last process is gone. Runs on the loop.
 */
final class Attempt implements Member.Listener {
    /** After an abort, ranks get this long to meet the error and say so before SIGTERM. */
    private static final Duration ERROR_WINDOW = Duration.ofSeconds(1);

    private final Context context;
    private final SidecarSettings settings;
    private final RankLedger ledger;
    private final Runnable onReleased;
    private Order.Run order;
    private @Nullable Preparation prepared;
    private @Nullable PodEngine engine;
    private @Nullable Member member;
    private List<Message.Peer> peers = List.of();
    private State state = State.JOINING;
    private boolean launcherReady;
    private boolean processesRunning;
    private boolean lingering;
    private boolean releasing;
    private boolean released;
    private String lastDelay = "";

    Attempt(Context context, Order.Run order, boolean launcherReady, Runnable onReleased) {
        this.context = context;
        this.settings = context.settings();
        this.order = order;
        this.launcherReady = launcherReady;
        this.onReleased = onReleased;
        this.ledger = new RankLedger(settings.shape(), context.identity(), System::nanoTime);
        enter(State.JOINING, null);
        // Allocating large arenas takes seconds, and the probes must be answered meanwhile.
        Thread.ofPlatform().name("prepare").daemon().start(() -> {
            Preparation result = Preparation.of(context, order.attempt(), ledger);
            context.loop().execute(() -> prepared(result));
        });
    }

    int number() {
        return order.attempt();
    }

    boolean isReleased() {
        return released;
    }

    @Nullable
    PodEngine engine() {
        return engine;
    }

    void redirect(Order.Run newOrder) {
        order = newOrder;
        if (member != null) {
            member.redirect(newOrder);
        }
    }

    boolean isRunning() {
        return state == State.RUNNING;
    }

    boolean coordinatorIsFading() {
        return member != null && member.coordinatorIsFading();
    }

    /** Brings the attempt to an end, for all pods and gracefully if it has begun. */
    void windUp(String why) {
        if (state == State.JOINING) {
            leave();
            state = State.FAILED;
            releaseIfDone();
        } else if (state == State.RUNNING) {
            report(context.own(Kind.TERMINATED, context.pod() + " " + why));
        }
    }

    /** Hangs up on the coordinator. Until then the pod answers its questions, also about an ended attempt. */
    void leave() {
        if (member != null) {
            member.close();
            member = null;
        }
    }

    void launcherSaid(LauncherEvent event) {
        switch (event) {
            case LauncherEvent.Hello _ -> {
                launcherReady = true;
                join();
            }
            case LauncherEvent.Exited(Exit exit) -> exited(exit);
            case LauncherEvent.Unstartable(String reason) ->
                report(context.own(Kind.COMMAND_FAILED, context.pod() + " " + reason));
            case LauncherEvent.Terminating _ -> launcherLeaves(Kind.TERMINATED, context.pod() + " was told to stop");
            case LauncherEvent.Idle _ -> processesGone();
            case LauncherEvent.Gone _ -> {
                if (launcherReady || processesRunning) {
                    launcherLeaves(
                            Kind.LAUNCHER_LOST, "the launcher of " + context.pod() + " died, and its ranks with it");
                }
                processesGone();
            }
        }
    }

    private void prepared(Preparation result) {
        prepared = result;
        engine = result.engine();
        join();
        releaseIfDone();
    }

    /** A pod that cannot take part says so at once. One that can waits for its image and its init containers. */
    private void join() {
        if (state == State.JOINING && member == null && prepared != null && (launcherReady || engine == null)) {
            member = new Member(
                    context.loop(),
                    context.secret(),
                    order,
                    prepared.join(),
                    settings.timeouts().peer(),
                    this);
        }
    }

    @Override
    public void received(Message message) {
        switch (message) {
            case Message.Roster roster -> start(roster);
            case Message.Drain(Cause cause) -> drain(cause);
            case Message.End end -> end(end.cause());
            case Message.ReportRequest ask -> {
                if (engine != null) {
                    send(new Message.ReportReply(ask.id(), engine.report(ask.recentCalls())));
                }
            }
            default ->
                Log.warn("the coordinator sent a stray " + message.getClass().getSimpleName());
        }
    }

    @Override
    public void delayed(String reason) {
        if (!reason.equals(lastDelay)) {
            lastDelay = reason;
            Log.info("waiting: " + reason);
        }
    }

    @Override
    public void lost(boolean silent) {
        if (state.ended() || peers.isEmpty()) {
            return;
        }
        Message.Peer coordinator = peers.getFirst();
        Message.Peer own = peers.get(settings.shape().index());
        String message = silent
                ? Pulse.explainSilence(coordinator, own, settings.timeouts().peer())
                : "the sidecar of " + coordinator.describe() + " died";
        if (silent) {
            linger();
        }
        end(Cause.ofPod(silent ? Kind.POD_UNREACHABLE : Kind.SIDECAR_LOST, message, 0, coordinator.name()));
    }

    /** Each pod counts the coordinator's silence by its own clock. One that is behind would blame a closed link on us. */
    private void linger() {
        lingering = true;
        context.loop()
                .after(Durations.multiply(Pulse.interval(settings.timeouts().peer()), 2), () -> {
                    lingering = false;
                    releaseIfDone();
                });
    }

    @Override
    public Message.Heartbeat heartbeat() {
        return engine == null ? Message.Heartbeat.EMPTY : engine.heartbeat();
    }

    private void start(Message.Roster roster) {
        if (engine == null || state != State.JOINING) {
            return;
        }
        context.noteJoined(number());
        peers = roster.peers();
        enter(State.RUNNING, null);
        processesRunning = true;
        PodEngine starting = engine;
        byte[] token = context.secret().token(number(), roster.salt());
        Thread.ofPlatform().name("start").daemon().start(() -> {
            try {
                starting.start(roster.peers(), token, new EngineNews());
                context.loop().execute(this::launch);
            } catch (EngineException | TransportException e) {
                context.loop().execute(() -> {
                    report(context.own(Kind.SETUP_FAILED, context.pod() + " cannot start: " + e.getMessage()));
                    processesGone();
                });
            }
        });
    }

    private void launch() {
        if (state != State.RUNNING || !launcherReady || !processesRunning) {
            processesGone();
            return;
        }
        context.launcher()
                .run(number(), peers.getFirst().host(), settings.timeouts().grace());
        Log.info("attempt " + number() + " is running with " + settings.shape().worldSize() + " ranks");
    }

    private void exited(Exit exit) {
        List<Integer> ranks = ledger.exited(exit);
        if (exit.failed()) {
            Message.Fault fault = ledger.faultOf(exit);
            Log.warn(fault.cause().message());
            send(heartbeat());
            send(fault);
        }
        if (engine != null && processesRunning) {
            engine.ranksExited(ranks, exit.how());
        }
    }

    private void launcherLeaves(Kind kind, String message) {
        launcherReady = false;
        if (state == State.JOINING) {
            leave(); // its replacement can still take the place
        } else {
            report(context.own(kind, message));
        }
    }

    private void processesGone() {
        if (processesRunning) {
            processesRunning = false;
            send(heartbeat()); // a short job may not have sent one since its connections were made
            send(new Message.Done());
            releaseIfDone();
        }
    }

    private void drain(Cause cause) {
        if (state == State.RUNNING) {
            Log.info("stopping all ranks, because " + cause.message());
            enter(State.DRAINING, cause);
            context.launcher().stop(Duration.ZERO);
        }
    }

    private void end(@Nullable Cause cause) {
        if (state.ended()) {
            return;
        }
        boolean started = state != State.JOINING;
        context.journal().write(enter(cause == null ? State.SUCCEEDED : State.FAILED, cause));
        if (cause == null) {
            Log.info("attempt " + number() + " has succeeded");
        } else {
            Log.warn("attempt " + number() + " has failed: " + cause.message());
            if (engine != null && started) {
                engine.abort(cause.message());
                context.launcher().stop(engine.heartbeat().attached() ? ERROR_WINDOW : Duration.ZERO);
                engine.logLastCalls();
            }
        }
        releaseIfDone();
    }

    private void releaseIfDone() {
        if (releasing || lingering || !state.ended() || processesRunning || prepared == null) {
            return;
        }
        releasing = true;
        PodEngine closing = engine;
        Thread.ofPlatform().name("release").daemon().start(() -> {
            if (closing != null) {
                closing.close();
            }
            context.loop().execute(() -> {
                released = true;
                onReleased.run();
            });
            // Else each attempt's generated classes and compiled code would stay until the heap fills.
            System.gc();
        });
    }

    private AttemptStatus enter(State next, @Nullable Cause cause) {
        state = next;
        AttemptStatus status = AttemptStatus.of(settings.job(), number(), next, cause);
        context.publish(status);
        return status;
    }

    private void report(Cause cause) {
        send(new Message.Fault(cause, null, null));
    }

    private void send(Message message) {
        if (member != null) {
            member.send(message);
        }
    }

    /** Brings the engine's news onto the loop. */
    private final class EngineNews implements EngineListener {
        @Override
        public void sessionLost(int rank) {
            context.loop().execute(() -> ledger.sessionLost(rank));
        }

        @Override
        public void callFailed(int rank, int culprit, boolean timedOut, String reason) {
            context.loop().execute(() -> {
                if (ledger.callFailed(rank, culprit, reason) && !state.ended()) {
                    Log.warn("a call of rank " + rank + " failed: " + reason);
                }
            });
        }

        @Override
        public void linkFailed(int pod, String reason) {
            context.loop().execute(() -> {
                Message.Peer peer = peers.get(pod);
                String message =
                        "the data link between " + context.pod() + " and " + peer.describe() + " failed: " + reason;
                report(Cause.ofPod(Kind.LINK_FAILED, message, pod, peer.name()));
            });
        }

        @Override
        public void crashed(Throwable cause) {
            Log.warn("the engine failed", cause);
            context.loop()
                    .execute(() -> report(context.own(
                            Kind.SIDECAR_LOST,
                            "the sidecar of " + context.pod() + " failed: " + Text.clip(cause.toString(), 400))));
        }
    }
}
