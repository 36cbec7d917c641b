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
import java.util.concurrent.CompletableFuture;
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
    private final CheckCommand check;
    private Order.Run order;
    private @Nullable EngineSetup setup;
    private @Nullable PodEngine engine;
    private @Nullable CoordinatorClient client;
    private @Nullable ProcessManager mpi;
    private List<Message.Peer> peers = List.of();
    private State state = State.JOINING;
    private volatile boolean linkTestEnded;
    private boolean held;
    private boolean launcherReady;
    private boolean launcherFrozen;
    private boolean processesRunning;
    private boolean reporting;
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
        this.check = new CheckCommand(pod, loop, launcher);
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

    /** Completes on the loop, once the ranks have answered. It is empty until the pod is prepared. */
    CompletableFuture<Optional<Message.ReportReply>> report(Message.ReportRequest request) {
        PodEngine asked = engine;
        if (asked != null) {
            return asked.refresh(request).thenApplyAsync(_ -> Optional.of(asked.report(request, faults.history)), loop);
        }
        JobReport.Pod empty =
                new JobReport.Pod(0, pod.identity().name(), pod.identity().node(), List.of(), List.of());
        return CompletableFuture.completedFuture(
                Optional.of(new Message.ReportReply(request.id(), empty, null)).filter(_ -> hasNoRanks()));
    }

    /** The same attempt has a new coordinator, because pod 0 was replaced before any rank started; or its ranks may start now. */
    void update(Order.Run newOrder) {
        order = newOrder;
        if (client != null) {
            client.redirect(newOrder);
        }
        launchIfHeld();
    }

    /** Ends the attempt. If it is running, all pods drain. */
    void stop(String why) {
        if (state == State.JOINING) {
            disconnect();
            state = State.FAILED;
            stopCheck();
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
        if (check.onLauncherEvent(event)) {
            return;
        }
        switch (event) {
            case ProcessExit exit -> exited(exit);
            case LauncherEvent.Unstartable(String reason) ->
                faults.report(Kind.COMMAND_FAILED, pod.describe() + " " + reason);
            case LauncherEvent.State reached -> onLauncherState(reached);
        }
    }

    private void onLauncherState(LauncherEvent.State reached) {
        switch (reached) {
            case READY -> {
                launcherReady = true;
                launcherFrozen = false;
                join();
            }
            case ALIVE -> {}
            case FROZEN -> {
                launcherFrozen = true;
                launcherLost(Kind.LAUNCHER_FROZEN, frozenCause().message());
                allProcessesExited();
                join();
            }
            case TERMINATING -> launcherLost(Kind.TERMINATED, pod.describe() + " was told to stop");
            case IDLE -> {
                allProcessesExited();
                join();
            }
            case DISCONNECTED -> {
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
        if (state == State.JOINING && launcherReady && !check.isDone() && !check.isRunning()) {
            writeVariables(order.host());
            check.start(number(), order.host());
        }
        if (state == State.JOINING
                && client == null
                && setup != null
                && ((launcherReady && check.isDone())
                        || launcherFrozen
                        || setup.join().failure() != null)) {
            Message.Join checked = setup.join()
                    .with(
                            check.failure(),
                            order.place() != null && order.place().helper());
            Message.Join join = launcherFrozen ? checked.failing(frozenCause()) : checked;
            Duration peerTimeout = pod.settings().timeouts().peer();
            client = new CoordinatorClient(loop, pod.secret(), order, join, peerTimeout, this);
        }
    }

    private void stopCheck() {
        if (check.isRunning()) {
            launcher.stop(Duration.ZERO);
        }
    }

    /** Returns false if it has reported a fault. */
    private boolean writeVariables(String masterAddress) {
        try {
            if (order.place() != null) {
                pod.writeVariables(order.place(), masterAddress);
            }
            return true;
        } catch (IOException e) {
            faults.report(Kind.SETUP_FAILED, pod.describe() + " cannot write its ranks' variables: " + e);
            return false;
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
            case Message.LinksPassed _ -> endLinkTest();
            case Message.End end -> end(end.cause(), end.report());
            case Message.Relay(String next) -> Order.parse(next).ifPresent(onOrder);
            case Message.Refused(String reason) -> Log.info("waiting: " + reason);
            case Message.Exchange reply -> Optional.ofNullable(mpi).ifPresent(manager -> manager.received(reply));
            case Message.FaultQuery query -> faults.answer(query, engine != null && engine.isInCall(query.rank()));
            case Message.ReportRequest request -> answer(request, () -> {});
            case Message.Remote remote -> once.received(remote);
            case Message.CommandEnded _ -> once.close();
            default -> Log.warn("the coordinator sent an unexpected message: " + message.getClass());
        }
    }

    @Override
    public Message.Heartbeat heartbeat() {
        return engine == null ? Message.Heartbeat.EMPTY : engine.heartbeat();
    }

    private void answer(Message.ReportRequest request, Runnable next) {
        var _ = report(request)
                .whenCompleteAsync(
                        (reply, fault) -> {
                            if (fault == null) {
                                reply.ifPresent(this::send);
                            } else {
                                Log.warn("cannot make the pod's report", fault);
                            }
                            next.run();
                        },
                        loop);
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
            held = true;
            launchIfHeld();
            return;
        }
        byte[] token = pod.secret().token(number(), roster.salt());
        startProcessManager(roster);
        Thread.ofPlatform().name("start").daemon().start(() -> {
            try {
                if (pod.settings().attempts().checkLinks()) {
                    starting.testLinks(
                            roster.peers(), token, results -> loop.execute(() -> send(results)), () -> linkTestEnded);
                }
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
            if (mpi != null) {
                mpi.onFirstConnection(warmUp::onMpiInit);
            }
        } catch (IOException e) {
            faults.report(Kind.SETUP_FAILED, pod.describe() + " cannot start its MPI process manager: " + e);
        }
    }

    private void endLinkTest() {
        linkTestEnded = true;
        launchIfHeld();
    }

    private void launchIfHeld() {
        if (held) {
            launch();
        }
    }

    /** The ranks may have to wait for another role, or for the other pods' links. */
    private void launch() {
        SidecarSettings settings = pod.settings();
        Message.Peer master = peers.get(PodEngine.podsWithoutEngine(peers.getFirst()));
        held = false;
        if (state != State.RUNNING || !launcherReady || !processesRunning || !writeVariables(master.host())) {
            allProcessesExited();
            return;
        }
        held = (order.place() != null && order.place().held())
                || (settings.attempts().checkLinks() && !linkTestEnded);
        if (held) {
            return;
        }
        launcher.run(number(), master.host(), settings.timeouts().grace(), settings.shape());
        if (settings.attempts().flexible()) {
            send(new Message.Started());
        }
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
        }
        releaseIfDone();
    }

    private void drain(Cause cause) {
        if (state == State.RUNNING) {
            Log.info("stopping all ranks, because " + cause.message());
            enter(State.DRAINING, cause);
            endLinkTest();
            launcher.stop(Duration.ZERO);
        }
    }

    private void end(@Nullable Cause cause, Message.@Nullable ReportRequest lastReport) {
        if (state.ended()) {
            return;
        }
        boolean started = state != State.JOINING;
        journal.write(enter(cause == null ? State.SUCCEEDED : State.FAILED, cause));
        stopCheck();
        reporting = lastReport != null;
        endLinkTest();
        if (cause == null) {
            Log.info("attempt " + number() + " has succeeded");
            if (processesRunning) {
                launcher.stop(Duration.ZERO); // of a role that the job does not wait for
            }
        } else if (lastReport == null) {
            abort(cause, started);
        } else {
            answer(lastReport, () -> {
                reporting = false;
                abort(cause, started);
                releaseIfDone();
            });
        }
        releaseIfDone();
    }

    private void abort(Cause cause, boolean started) {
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

    /** Closing breaks the peers' links to this pod. Their engines wait for the verdict, and so do not blame this pod. */
    private void releaseIfDone() {
        if (releasing || !state.ended() || processesRunning || reporting || check.isRunning() || setup == null) {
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
