package io.commjob.sidecar.pod;

import io.commjob.control.settings.Order;
import io.commjob.control.settings.PodIdentity;
import io.commjob.control.settings.SidecarSettings;
import io.commjob.control.status.AttemptStatus;
import io.commjob.control.status.JobReport;
import io.commjob.engine.api.EngineSnapshot;
import io.commjob.sidecar.coordinator.Coordinator;
import io.commjob.sidecar.metrics.Reading;
import io.commjob.sidecar.metrics.Totals;
import io.commjob.sidecar.rendezvous.JobSecret;
import io.commjob.sidecar.rendezvous.Pulse;
import io.commjob.sidecar.support.Log;
import io.commjob.sidecar.support.Loop;
import io.commjob.sidecar.support.StatusBoard;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Obeys the pod's orders, one attempt at a time. It never begins an attempt by itself, nor the same one twice. */
public final class Sidecar {
    private final Context context;
    private final @Nullable Coordinator coordinator;
    private final CompletableFuture<Void> stopped = new CompletableFuture<>();
    private @Nullable Order order;
    private @Nullable Attempt attempt;
    private Totals earlier = Totals.NONE;
    private int lastAttempt;
    private boolean launcherReady;
    private boolean stopping;

    public Sidecar(
            SidecarSettings settings,
            PodIdentity identity,
            JobSecret secret,
            StatusBoard board,
            @Nullable Coordinator coordinator)
            throws IOException {
        this.coordinator = coordinator;
        Journal journal = new Journal(settings.directory().journal());
        LauncherLink launcher = new LauncherLink(settings.directory().launcherSocket());
        context = new Context(settings, identity, secret, new Loop("sidecar"), board, journal, launcher);
        Optional<AttemptStatus> before = journal.read();
        lastAttempt = before.map(AttemptStatus::attempt).orElse(-1);
        before.ifPresent(status -> {
            Log.warn("this sidecar has restarted, and stays out of attempt " + status.attempt());
            board.publish(status);
        });
    }

    public void start() {
        context.launcher().listen(event -> context.loop().execute(() -> launcherSaid(event)));
        OrderFile.follow(
                context.settings().orderFile(),
                next -> context.loop().execute(() -> {
                    Log.info("order: " + next.text());
                    order = next;
                    advance();
                }));
    }

    /** Winds up any attempt, and begins no other. */
    public CompletableFuture<Void> stop() {
        context.loop().execute(() -> {
            stopping = true;
            advance();
        });
        return stopped;
    }

    /** Completes only if the loop is turning. */
    public CompletableFuture<Boolean> ping() {
        return CompletableFuture.supplyAsync(() -> true, context.loop());
    }

    public CompletableFuture<Reading> reading() {
        return CompletableFuture.supplyAsync(
                () -> {
                    Optional<EngineSnapshot> now = engine().map(PodEngine::snapshot);
                    return new Reading(
                            context.board().current(),
                            now.map(earlier::plus).orElse(earlier),
                            now.map(EngineSnapshot::ranks).orElse(List.of()),
                            coordinator == null ? 0 : coordinator.strangers());
                },
                context.loop());
    }

    /** What the ranks are doing: those of all pods if this is the coordinator, and otherwise its own. */
    public CompletableFuture<JobReport> report(int recentCalls) {
        if (coordinator != null) {
            return coordinator.report(recentCalls);
        }
        return CompletableFuture.supplyAsync(
                () -> new JobReport(
                        context.settings().jobName(),
                        context.board().current(),
                        engine().map(engine -> engine.report(recentCalls)).stream()
                                .toList(),
                        List.of()),
                context.loop());
    }

    private Optional<PodEngine> engine() {
        return Optional.ofNullable(attempt).map(Attempt::engine);
    }

    private void launcherSaid(LauncherEvent event) {
        if (attempt != null) {
            attempt.launcherSaid(event);
        }
        if (event instanceof LauncherEvent.Hello) {
            launcherReady = true;
            advance();
        } else if (event instanceof LauncherEvent.Terminating || event instanceof LauncherEvent.Gone) {
            launcherReady = false;
        }
    }

    private void advance() {
        if (attempt != null && !attempt.isReleased()) {
            steer(attempt);
        } else if (stopping) {
            stopped.complete(null);
        } else if (order instanceof Order.Finish) {
            context.launcher().finish();
        } else if (order instanceof Order.Run run && run.attempt() > lastAttempt) {
            begin(run);
        }
    }

    private void steer(Attempt running) {
        if (stopping) {
            running.windUp("was told to stop");
        } else if (isAboutToLoseAPeer(running)) {
            // The order may come of a cut that the other end noticed first. The ranks must hear of the cut itself.
            context.loop().after(Pulse.interval(context.settings().timeouts().peer()), this::advance);
        } else if (order instanceof Order.Finish) {
            running.windUp("was told to finish");
        } else if (order instanceof Order.Run run && run.attempt() > running.number()) {
            running.windUp("was told to begin attempt " + run.attempt());
        } else if (order instanceof Order.Run run && run.attempt() == running.number()) {
            running.redirect(run);
        }
    }

    private boolean isAboutToLoseAPeer(Attempt running) {
        return running.isRunning()
                && (running.coordinatorIsFading() || (coordinator != null && coordinator.somePodIsFading()));
    }

    private void begin(Order.Run run) {
        if (attempt != null) {
            attempt.leave();
            engine().ifPresent(engine -> earlier = earlier.plus(engine.snapshot()));
        }
        lastAttempt = run.attempt();
        if (coordinator != null) {
            coordinator.begin(run.attempt(), () -> context.noteJoined(run.attempt()));
        }
        attempt = new Attempt(context, run, launcherReady, this::advance);
    }
}
