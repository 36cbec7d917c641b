package io.commjob.sidecar.pod;

import io.commjob.control.protocol.Message;
import io.commjob.control.protocol.Message.ReportRequest.Depth;
import io.commjob.control.settings.Order;
import io.commjob.control.settings.Relay;
import io.commjob.control.status.AttemptStatus;
import io.commjob.control.status.JobReport;
import io.commjob.engine.api.EngineSnapshot;
import io.commjob.sidecar.coordinator.Coordinator;
import io.commjob.sidecar.launcher.Entrypoint;
import io.commjob.sidecar.launcher.Launcher;
import io.commjob.sidecar.launcher.LauncherEvent;
import io.commjob.sidecar.metrics.CounterTotals;
import io.commjob.sidecar.metrics.Metrics;
import io.commjob.sidecar.rendezvous.HeartbeatMonitor;
import io.commjob.sidecar.support.ControlLoop;
import io.commjob.sidecar.support.Log;
import io.commjob.sidecar.support.StatusPublisher;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Carries out the pod's orders, one attempt at a time. It starts no attempt without an order, and none twice. */
public final class Sidecar {
    /** Beyond the ranks' grace period, for the attempt to end and its arenas to be freed. */
    private static final Duration STOP_MARGIN = Duration.ofSeconds(5);

    /** A pod that has had no order for this long is probably a spare. */
    private static final Duration STANDBY_DELAY = Duration.ofSeconds(3);

    private final LocalPod pod;
    private final StatusPublisher publisher;
    private final @Nullable Coordinator coordinator;
    private final Launcher launcher;
    private final LauncherMonitor launcherMonitor;
    private final boolean hasRestarted;

    private final WarmUpThread warmUp;
    private final ControlLoop loop = new ControlLoop("sidecar");
    private final CompletableFuture<Boolean> stopped = new CompletableFuture<>();
    private @Nullable Order order;
    private @Nullable Attempt attempt;
    private CounterTotals earlierAttempts = CounterTotals.NONE;
    private int lastAttempt = -1;
    private volatile boolean coordinating;
    private boolean launcherReady;
    private boolean stopping;

    public Sidecar(LocalPod pod, Launcher launcher, StatusPublisher publisher, @Nullable Coordinator coordinator) {
        this.pod = pod;
        this.publisher = publisher;
        this.coordinator = coordinator;
        this.launcher = launcher;
        launcherMonitor = new LauncherMonitor(launcher, pod.settings().timeouts());
        warmUp = new WarmUpThread(pod);
        new Journal(pod).read().ifPresent(status -> {
            Log.warn("this sidecar has restarted, and stays out of attempt " + status.attempt());
            lastAttempt = status.attempt();
            publisher.publish(status);
        });
        hasRestarted = lastAttempt >= 0;
        coordinating = !pod.settings().attempts().flexible();
    }

    public void start() {
        if (pod.settings().attempts().flexible()) {
            loop.after(STANDBY_DELAY, () -> {
                if (attempt == null) {
                    warmUp.runOnStandby();
                }
            });
        }
        launcher.listen(event -> loop.execute(() -> onLauncherEvent(event)));
        loop.every(HeartbeatMonitor.interval(pod.settings().timeouts().peer()), this::checkLauncher);
        Thread.startVirtualThread(
                new OrderWatcher(pod.settings().orderFile(), next -> loop.execute(() -> onOrder(next)), this::relay));
    }

    /** Whether the kubelet may start the app, if that has no launcher. */
    public boolean appMayStart() {
        return launcher instanceof Entrypoint app && app.mayStart();
    }

    /** Drains the current attempt and waits for its end, since other pods' ranks may need this one to checkpoint. */
    public void stop() {
        loop.execute(() -> {
            stopping = true;
            advance();
            if (launcher instanceof Entrypoint app) {
                app.onSidecarStopping();
            }
        });
        Duration deadline = pod.settings().timeouts().grace().plus(STOP_MARGIN);
        if (!stopped.completeOnTimeout(false, deadline.toMillis(), TimeUnit.MILLISECONDS)
                .join()) {
            Log.warn("stopping before the attempt has ended");
        }
    }

    /** Completes only if the loop is responsive. */
    public CompletableFuture<String> ping() {
        return CompletableFuture.supplyAsync(() -> "live", loop);
    }

    public CompletableFuture<Metrics.Sample> sample() {
        return CompletableFuture.supplyAsync(this::takeSample, loop);
    }

    /** What the ranks are doing: those of all pods if this is the coordinator, and otherwise its own. */
    public CompletableFuture<JobReport> report(int recentCalls, @Nullable Depth depth) {
        if (coordinator != null && coordinating) {
            return coordinator.report(recentCalls, depth);
        }
        return CompletableFuture.completedFuture(new Message.ReportRequest(0, recentCalls, depth))
                .thenComposeAsync(this::ownReport, loop);
    }

    /** Empty unless this pod has coordinated an attempt that failed while its ranks ran. */
    public CompletableFuture<Optional<JobReport>> failureReport() {
        return coordinator == null ? CompletableFuture.completedFuture(Optional.empty()) : coordinator.failureReport();
    }

    private CompletableFuture<JobReport> ownReport(Message.ReportRequest request) {
        CompletableFuture<Optional<Message.ReportReply>> reply =
                attempt == null ? CompletableFuture.completedFuture(Optional.empty()) : attempt.report(request);
        return reply.thenApply(own -> new JobReport(
                pod.settings().jobName(),
                publisher.current(),
                own.map(Message.ReportReply::pod).stream().toList(),
                List.of(),
                own.map(Message.ReportReply::stacks).orElse(null)));
    }

    private Metrics.Sample takeSample() {
        Optional<EngineSnapshot> now = snapshot();
        return new Metrics.Sample(
                publisher.current().attempt(),
                now.map(earlierAttempts::plus).orElse(earlierAttempts),
                now.map(EngineSnapshot::ranks).orElse(List.of()),
                coordinator == null ? 0 : coordinator.rejectedConnections(),
                Optional.ofNullable(attempt)
                        .flatMap(Attempt::engine)
                        .map(PodEngine::groupProgress)
                        .orElse(List.of()));
    }

    private Optional<EngineSnapshot> snapshot() {
        return Optional.ofNullable(attempt).flatMap(Attempt::engine).map(PodEngine::snapshot);
    }

    private void relay(Relay relay) {
        if (coordinator != null) {
            coordinator.relay(relay);
        }
    }

    private void onOrder(Order next) {
        if (next.equals(order) || next.isOlderThan(order)) {
            return;
        }
        Log.info("order: " + next.text());
        order = next;
        if (launcher instanceof Entrypoint app) {
            app.onOrder(next);
        }
        advance();
    }

    private void checkLauncher() {
        if (launcherMonitor.tick(attempt != null && attempt.isJoining(), hasRestarted)) {
            Log.warn("the launcher does not answer");
            onLauncherEvent(LauncherEvent.State.FROZEN);
            launcher.disconnect();
        }
    }

    private void onLauncherEvent(LauncherEvent event) {
        launcherMonitor.onEvent(event);
        if (attempt != null) {
            attempt.onLauncherEvent(event);
        }
        if (event == LauncherEvent.State.READY) {
            launcherReady = true;
            advance();
        } else if (event == LauncherEvent.State.TERMINATING
                || event == LauncherEvent.State.DISCONNECTED
                || event == LauncherEvent.State.FROZEN) {
            launcherReady = false;
        }
    }

    private void advance() {
        if (attempt != null && !attempt.isReleased()) {
            applyOrder(attempt);
        } else if (stopping) {
            stopped.complete(true);
        } else if (order instanceof Order.Finish) {
            launcher.finish();
        } else if (order instanceof Order.Run run && run.attempt() > lastAttempt) {
            begin(run);
        }
    }

    private void applyOrder(Attempt current) {
        if (stopping) {
            current.stop("was told to stop");
        } else if (current.awaitsVerdict(coordinator != null && coordinator.anyPodSuspect())) {
            // The order may result from a network cut that the other end noticed first. Wait, so that the ranks' error
            // names the cut and not the order.
            loop.after(HeartbeatMonitor.interval(pod.settings().timeouts().peer()), this::advance);
        } else if (order instanceof Order.Finish) {
            current.stop("was told to finish");
        } else if (order instanceof Order.Run run && run.attempt() > current.number()) {
            current.stop("was told to begin attempt " + run.attempt());
        } else if (order instanceof Order.Run run && run.attempt() == current.number()) {
            current.update(run);
        }
    }

    private void begin(Order.Run run) {
        if (attempt != null) {
            attempt.disconnect();
            earlierAttempts = snapshot().map(earlierAttempts::plus).orElse(earlierAttempts);
        }
        lastAttempt = run.attempt();
        LocalPod placed = run.place() == null ? pod : pod.at(run.place());
        Journal placedJournal = new Journal(placed);
        coordinating = coordinator != null && placed.settings().shape().index() == 0;
        if (coordinator != null && coordinating) {
            coordinator.begin(placed.settings(), run.attempt(), () -> placedJournal.joined(run.attempt()));
        } else if (coordinator != null) {
            coordinator.standDown();
        }
        // In pod 0 the coordinator publishes the status.
        Consumer<AttemptStatus> onStatus = coordinating ? _ -> {} : publisher::publish;
        attempt =
                new Attempt(placed, loop, launcher, placedJournal, warmUp, run, onStatus, this::advance, this::onOrder);
        if (launcherReady) {
            attempt.onLauncherEvent(LauncherEvent.State.READY);
        } else if (launcherMonitor.isFrozen()) {
            attempt.onLauncherEvent(LauncherEvent.State.FROZEN);
        }
    }
}
