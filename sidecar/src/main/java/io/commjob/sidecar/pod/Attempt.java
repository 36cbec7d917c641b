package io.commjob.sidecar.pod;

import io.commjob.control.protocol.Message;
import io.commjob.control.settings.Order;
import io.commjob.control.settings.SidecarSettings;
import io.commjob.control.status.AttemptStatus;
import io.commjob.control.status.AttemptStatus.State;
import io.commjob.control.status.Cause;
import io.commjob.control.status.Cause.Kind;
import io.commjob.control.status.JobReport;
import io.commjob.engine.api.EngineException;
import io.commjob.engine.api.TransportException;
import io.commjob.sidecar.launcher.Launcher;
import io.commjob.sidecar.launcher.LauncherEvent;
import io.commjob.sidecar.launcher.ProcessExit;
import io.commjob.sidecar.mpi.ProcessManager;
import io.commjob.sidecar.rendezvous.CoordinatorClient;
import io.commjob.sidecar.support.ControlLoop;
import io.commjob.sidecar.support.Log;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * This pod's part in one attempt. It prepares the engine, joins once the launcher has connected, starts the ranks, and
 * closes the engine when the attempt has ended and the last process has exited. Runs on the sidecar's loop.
 */
final class Attempt implements CoordinatorClient.Listener {
    /** After an abort, ranks have this long to receive the error and print it before they get SIGTERM. */
    private static final Duration SIGTERM_DELAY = Duration.ofSeconds(1);

    private final LocalPod pod;
    private final ControlLoop loop;
    private final Launcher launcher;
    private final Journal journal;
    private final WarmUpThread warmUp;
    private final Consumer<AttemptStatus> onStatus;
    private final Runnable onReleased;
    private final Consumer<Order> onOrder;
    private final FaultReporter faults;
    private final LaunchOnce once;
    private Order.Run order;
    private @Nullable EngineSetup setup;
    private @Nullable PodEngine engine;
    private @Nullable CoordinatorClient client;
    private @Nullable ProcessManager mpi;
    private List<Message.Peer> peers = List.of();
    private State state = State.JOINING;
    private boolean launcherReady;
    private boolean launcherFrozen;
    private boolean processesRunning;
    private boolean releasing;
    private boolean released;

    Attempt(
            LocalPod pod,
            ControlLoop loop,
            Launcher launcher,
            Journal journal,
            WarmUpThread warmUp,
            Order.Run order,
            Consumer<AttemptStatus> onStatus,
            Runnable onReleased,
            Consumer<Order> onOrder) {
        this.onOrder = onOrder;
        this.pod = pod;
        this.loop = loop;
        this.launcher = launcher;
        this.journal = journal;
        this.warmUp = warmUp;
        this.order = order;
        this.onStatus = onStatus;
        this.onReleased = onReleased;
        this.faults = new FaultReporter(pod, loop, index -> peers.get(index), this::send);
        this.once = new LaunchOnce(pod, loop, launcher, faults, this::send);
        enter(State.JOINING, null);
        // Allocating large arenas takes seconds, and the loop must answer the probes meanwhile.
        Thread.ofPlatform().name("prepare").daemon().start(() -> {
            EngineSetup result = EngineSetup.run(pod, order.attempt());
            loop.execute(() -> prepared(result));
        });
    }

    int number() {
        return order.attempt();
    }

    boolean isJoining() {
        return state == State.JOINING;
    }

    boolean isReleased() {
        return released;
    }

    /** Whether the attempt is running and a peer has been silent for so long that it may soon be declared lost. */
    boolean awaitsVerdict(boolean anyPodSuspect) {
        return state == State.RUNNING && (anyPodSuspect || (client != null && client.coordinatorSuspect()));
    }

    Optional<PodEngine> engine() {
        return Optional.ofNullable(engine);
    }

    Optional<JobReport.Pod> report(int recentCalls) {
        return report(0, recentCalls).map(Message.ReportReply::pod);
    }

    private Optional<Message.ReportReply> report(long id, int recentCalls) {
        if (hasNoRanks()) {
            JobReport.Pod empty =
                    new JobReport.Pod(0, pod.identity().name(), pod.identity().node(), List.of(), List.of());
            return Optional.of(new Message.ReportReply(id, empty, null));
        }
        return engine().map(engine -> engine.report(id, recentCalls, faults.history));
    }

    /** The same attempt has a new coordinator, because pod 0 was replaced before any rank started. */
    void redirect(Order.Run newOrder) {
        order = newOrder;
        if (client != null) {
            client.redirect(newOrder);
        }
    }

    /** Ends the attempt. If it is running, all pods drain. */
    void stop(String why) {
        if (state == State.JOINING) {
            disconnect();
            state = State.FAILED;
            releaseIfDone();
        } else if (state == State.RUNNING) {
            faults.report(Kind.TERMINATED, pod.describe() + " " + why);
        }
    }

    /** Until this is called the pod answers the coordinator's requests, also after the attempt has ended. */
    void disconnect() {
        if (client != null) {
            client.close();
            client = null;
        }
    }

    void onLauncherEvent(LauncherEvent event) {
        switch (event) {
            case ProcessExit exit -> exited(exit);
            case LauncherEvent.Unstartable(String reason) ->
                faults.report(Kind.COMMAND_FAILED, pod.describe() + " " + reason);
            case LauncherEvent.State.READY -> {
                launcherReady = true;
                launcherFrozen = false;
                join();
            }
            case LauncherEvent.State.ALIVE -> {}
            case LauncherEvent.State.FROZEN -> {
                launcherFrozen = true;
                launcherLost(Kind.LAUNCHER_FROZEN, frozenCause().message());
                allProcessesExited();
                join();
            }
            case LauncherEvent.State.TERMINATING -> launcherLost(Kind.TERMINATED, pod.describe() + " was told to stop");
            case LauncherEvent.State.IDLE -> allProcessesExited();
            case LauncherEvent.State.DISCONNECTED -> {
                if (launcherReady || processesRunning) {
                    launcherLost(
                            Kind.LAUNCHER_LOST, "the launcher of " + pod.describe() + " died, and its ranks with it");
                }
                allProcessesExited();
            }
        }
    }

    private void prepared(EngineSetup result) {
        setup = result;
        engine = result.engine();
        engine().ifPresent(prepared -> warmUp.schedule(prepared::hasSeenCall));
        join();
        releaseIfDone();
    }

    /** A failed setup is reported at once. Otherwise the pod waits for its launcher, and so for its image. */
    private void join() {
        if (state == State.JOINING
                && client == null
                && setup != null
                && (launcherReady || launcherFrozen || setup.join().failure() != null)) {
            Message.Join join = launcherFrozen ? setup.join().failing(frozenCause()) : setup.join();
            Duration peerTimeout = pod.settings().timeouts().peer();
            client = new CoordinatorClient(loop, pod.secret(), order, join, peerTimeout, this);
        }
    }

    private boolean hasNoRanks() {
        return pod.settings().shape().ranks() == 0;
    }

    private Cause frozenCause() {
        return Cause.ofPod(
                Kind.LAUNCHER_FROZEN,
                "the launcher of " + pod.describe() + " does not answer",
                pod.settings().shape().index(),
                pod.identity().name());
    }

    @Override
    public void received(Message message) {
        switch (message) {
            case Message.Roster roster -> start(roster);
            case Message.Drain(Cause cause) -> drain(cause);
            case Message.End end -> end(end.cause());
            case Message.Relay(String next) -> Order.parse(next).ifPresent(onOrder);
            case Message.Refused(String reason) -> Log.info("waiting: " + reason);
            case Message.Exchange reply -> Optional.ofNullable(mpi).ifPresent(manager -> manager.received(reply));
            case Message.FaultQuery query -> faults.answer(query, engine != null && engine.isInCall(query.rank()));
            case Message.ReportRequest(long id, int calls) -> report(id, calls).ifPresent(this::send);
            case Message.Remote remote -> once.received(remote);
            case Message.CommandEnded _ -> once.close();
            default -> Log.warn("the coordinator sent an unexpected message: " + message.getClass());
        }
    }

    @Override
    public Message.Heartbeat heartbeat() {
        return engine == null ? Message.Heartbeat.EMPTY : engine.heartbeat();
    }

    private void start(Message.Roster roster) {
        if ((engine == null && !hasNoRanks()) || state != State.JOINING) {
            return;
        }
        journal.joined(number());
        peers = roster.peers();
        enter(State.RUNNING, null);
        processesRunning = true;
        if (!once.open(peers)) {
            allProcessesExited();
            return;
        }
        PodEngine starting = engine;
        if (starting == null) {
            launch();
            return;
        }
        byte[] token = pod.secret().token(number(), roster.salt());
        startProcessManager(roster);
        Thread.ofPlatform().name("start").daemon().start(() -> {
            try {
                starting.start(roster.peers(), token, faults);
                loop.execute(this::launch);
            } catch (EngineException | TransportException e) {
                loop.execute(() -> {
                    faults.report(Kind.SETUP_FAILED, pod.describe() + " cannot start: " + e.getMessage());
                    allProcessesExited();
                });
            }
        });
    }

    private void startProcessManager(Message.Roster roster) {
        try {
            mpi = ProcessManager.start(pod.settings(), number(), roster, pod.secret(), launcher, loop, this::send);
        } catch (IOException e) {
            faults.report(Kind.SETUP_FAILED, pod.describe() + " cannot start its MPI process manager: " + e);
        }
    }

    private void launch() {
        if (state != State.RUNNING || !launcherReady || !processesRunning) {
            allProcessesExited();
            return;
        }
        SidecarSettings settings = pod.settings();
        Message.Peer master = peers.get(PodEngine.podsWithoutEngine(peers.getFirst()));
        launcher.run(number(), master.host(), settings.timeouts().grace());
        warmUp.onRanksStarted();
        Log.info("attempt " + number() + " is running with " + settings.shape().worldSize() + " ranks");
    }

    private void exited(ProcessExit exit) {
        if (exit.failed()) {
            send(heartbeat()); // so that the final status shows the lanes
        }
        if (mpi != null) {
            mpi.exited(exit); // first, since it may know more of a fault
        }
        List<Integer> ranks = faults.exited(exit);
        once.exited(exit, state == State.RUNNING);
        if (engine != null && processesRunning) {
            engine.ranksExited(ranks, exit.describe());
        }
    }

    private void launcherLost(Kind kind, String message) {
        launcherReady = false;
        if (state == State.JOINING) {
            disconnect(); // a replacement pod can still join
        } else {
            faults.report(kind, message);
        }
    }

    private void allProcessesExited() {
        once.close();
        if (processesRunning) {
            processesRunning = false;
            send(heartbeat()); // a short job may not have sent one since its links were made
            send(engine == null ? new Message.Done() : engine.done());
            releaseIfDone();
        }
    }

    private void drain(Cause cause) {
        if (state == State.RUNNING) {
            Log.info("stopping all ranks, because " + cause.message());
            enter(State.DRAINING, cause);
            launcher.stop(Duration.ZERO);
        }
    }

    private void end(@Nullable Cause cause) {
        if (state.ended()) {
            return;
        }
        boolean started = state != State.JOINING;
        journal.write(enter(cause == null ? State.SUCCEEDED : State.FAILED, cause));
        if (cause == null) {
            Log.info("attempt " + number() + " has succeeded");
        } else {
            Log.warn("attempt " + number() + " has failed: " + cause.message());
            if (engine != null && started) {
                engine.abort(cause.message());
                launcher.stop(engine.heartbeat().attached() ? SIGTERM_DELAY : Duration.ZERO);
                engine.logLastCalls();
            } else if (started) {
                launcher.stop(SIGTERM_DELAY);
            }
            loop.after(SIGTERM_DELAY, once::close);
        }
        releaseIfDone();
    }

    /** Closing breaks the peers' links to this pod. Their engines wait for the verdict, and so do not blame this pod. */
    private void releaseIfDone() {
        if (releasing || !state.ended() || processesRunning || setup == null) {
            return;
        }
        releasing = true;
        Optional.ofNullable(mpi).ifPresent(ProcessManager::close);
        Optional<PodEngine> closing = engine();
        Thread.ofPlatform().name("release").daemon().start(() -> {
            warmUp.stop();
            closing.ifPresent(PodEngine::close);
            loop.execute(() -> {
                released = true;
                onReleased.run();
            });
            // Otherwise each attempt's generated classes and compiled code would stay until the heap fills.
            System.gc();
        });
    }

    private AttemptStatus enter(State next, @Nullable Cause cause) {
        state = next;
        AttemptStatus status = AttemptStatus.of(pod.settings().job(), number(), next, cause);
        onStatus.accept(status);
        return status;
    }

    private void send(Message message) {
        if (client != null) {
            client.send(message);
        }
    }
}
