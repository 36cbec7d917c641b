package io.commjob.engine;

import io.commjob.channel.Errors;
import io.commjob.collectives.selection.AlgorithmTable;
import io.commjob.engine.api.EngineConfig;
import io.commjob.engine.api.EngineListener;
import io.commjob.engine.api.EngineSnapshot;
import io.commjob.engine.api.Membership;
import io.commjob.engine.api.RecordedCall;
import io.commjob.engine.api.Transport;
import io.commjob.engine.memory.NativePool;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A started engine's two threads, and the way from other threads to the loop's. */
final class Service implements Doorman.Listener {
    private static final Duration STOP_TIMEOUT = Duration.ofSeconds(10);

    private final Transport transport;
    private final Doorman doorman;
    private final NativePool memory = new NativePool();
    private final Parts parts;
    private final Sessions sessions;
    private final EventLoop loop;
    private final Thread loopThread;
    private final Thread doormanThread;
    private volatile @Nullable EngineSnapshot lastSnapshot;
    private volatile boolean over;

    Service(
            EngineConfig config,
            Membership membership,
            List<LocalRank> ranks,
            AlgorithmTable algorithms,
            Transport transport,
            Doorman doorman,
            EngineListener listener) {
        this.transport = transport;
        this.doorman = doorman;
        parts = new Parts(config, membership, ranks, algorithms, transport, memory, listener);
        sessions = new Sessions(parts);
        loop = new EventLoop(parts, transport, sessions);
        loopThread = Thread.ofPlatform().name("commjob-engine").daemon().unstarted(this::serve);
        doormanThread = Thread.ofPlatform()
                .name("commjob-doorman")
                .daemon()
                .uncaughtExceptionHandler((_, fault) -> listener.crashed(fault))
                .unstarted(() -> doorman.run(this));
    }

    void start(List<byte[]> addresses, byte[] token) {
        transport.start(parts.job.self, addresses, token, parts::linkBroke);
        transport.register(memory.lastingAddress(), memory.lastingBytes());
        parts.ranks.forEach(rank -> transport.register(rank.arena.address(), rank.arena.fileBytes()));
        loopThread.start();
        doormanThread.start();
    }

    void rankExited(int rank, String how) {
        LocalRank local = parts.local(rank);
        execute(() -> {
            local.exit = how;
            // A child of the rank may keep its socket open.
            sessions.all().stream().filter(session -> session.rank == local).forEach(session -> session.freeAll(how));
        });
    }

    void abort(String reason) {
        execute(() -> parts.abort(reason));
    }

    Optional<EngineSnapshot> snapshot() {
        if (!over) {
            ask(this::takeSnapshot);
        }
        return Optional.ofNullable(lastSnapshot);
    }

    List<RecordedCall> recentCalls(int rank) {
        Recorder recorder = parts.local(rank).recorder;
        return over ? recorder.recent() : ask(recorder::recent).orElse(List.of());
    }

    /** Returns whether the threads have ended, and so all memory is free to go. */
    boolean stop() {
        if (loopThread.getState() == Thread.State.NEW) {
            transport.close();
            memory.close();
            return true;
        }
        abort("The sidecar of " + parts.job.describePod(parts.job.self) + " has ended the attempt.");
        loop.stop();
        return hasEnded(loopThread);
    }

    @Override
    public void arrived(Doorman.Visitor visitor, int version, int rank, int attempt) {
        execute(() -> sessions.admit(visitor, version, rank, attempt));
    }

    @Override
    public void rang() {
        transport.wakeUp();
    }

    @Override
    public void left(Doorman.Visitor visitor) {
        execute(() -> sessions.dismiss(visitor));
    }

    private void serve() {
        try {
            loop.run();
            takeSnapshot();
        } catch (RuntimeException | Error fault) {
            parts.aborted = new Failure(
                    Errors.ABORTED,
                    "The sidecar of " + parts.job.describePod(parts.job.self) + " met a fault of its own: " + fault);
            parts.listener.crashed(fault);
        } finally {
            over = true;
            parts.scheduler.crew.dismiss();
            transport.close();
            sessions.close(Objects.requireNonNull(parts.aborted));
            memory.close();
            doorman.stop();
            if (hasEnded(doormanThread)) {
                doorman.close();
            }
        }
    }

    private EngineSnapshot takeSnapshot() {
        EngineSnapshot snapshot = Snapshots.take(parts, sessions.all(), transport.lanes());
        lastSnapshot = snapshot;
        return snapshot;
    }

    private void execute(Runnable command) {
        if (!over) {
            loop.execute(command);
        }
    }

    private <T> Optional<T> ask(Supplier<T> question) {
        CompletableFuture<T> answer = new CompletableFuture<>();
        execute(() -> answer.complete(question.get()));
        try {
            return Optional.of(answer.get(1, TimeUnit.SECONDS));
        } catch (ExecutionException | TimeoutException e) {
            return Optional.empty();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return Optional.empty();
        }
    }

    private static boolean hasEnded(Thread thread) {
        boolean interrupted = Thread.interrupted();
        try {
            return thread.join(STOP_TIMEOUT);
        } catch (InterruptedException e) {
            interrupted = true;
            return false;
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
