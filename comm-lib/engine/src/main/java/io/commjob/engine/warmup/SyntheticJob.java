package io.commjob.engine.warmup;

import io.commjob.engine.Engine;
import io.commjob.engine.api.EngineConfig;
import io.commjob.engine.api.EngineListener;
import io.commjob.engine.api.Membership;
import io.commjob.engine.api.Transport;
import io.commjob.engine.channel.AttemptFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Engines of their own, with their own files and transports, and a {@link SyntheticRank} for each of their ranks. */
final class SyntheticJob implements AutoCloseable, EngineListener {
    static final int ARENA_BYTES = 2 << 20;

    private static final int SPARE_BYTES = 4096;
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    /** A cancellation waits this long for the calls in flight. UCX can crash if it closes while a peer is connecting. */
    private static final Duration CANCEL_DELAY = Duration.ofSeconds(1);

    final List<SyntheticRank> ranks = new ArrayList<>();

    private final WarmUp.Shape shape;
    private final Path directory;
    private final BooleanSupplier cancelled;
    private final List<Engine> engines = new ArrayList<>();
    private volatile @Nullable String failure;

    SyntheticJob(WarmUp.Shape shape, Path directory, BooleanSupplier cancelled) {
        this.shape = shape;
        this.directory = directory;
        this.cancelled = cancelled;
    }

    void start(Supplier<Transport> transports, boolean onOneNode) throws IOException {
        List<Membership.Pod> pods = new ArrayList<>();
        List<byte[]> addresses = new ArrayList<>();
        for (int pod = 0; pod < shape.pods(); pod++) {
            checkGoingOn();
            int firstRank = pod * shape.ranksPerPod();
            pods.add(new Membership.Pod(
                    "warm-up-" + pod, "", onOneNode ? "node" : "node-" + pod, "", firstRank, shape.ranksPerPod()));
            EngineConfig config = new EngineConfig(
                    Files.createDirectories(podDirectory(pod)),
                    0,
                    firstRank,
                    shape.ranksPerPod(),
                    ARENA_BYTES + SPARE_BYTES,
                    TIMEOUT,
                    TIMEOUT,
                    shape.algorithms(),
                    shape.cores());
            Transport transport = transports.get();
            addresses.add(transport.address());
            engines.add(Engine.prepare(config, transport));
        }
        byte[] token = new byte[32];
        new SecureRandom().nextBytes(token);
        for (int pod = 0; pod < shape.pods(); pod++) {
            engines.get(pod).start(new Membership(pods, pod), addresses, token, this);
            for (int local = 0; local < shape.ranksPerPod(); local++) {
                ranks.add(new SyntheticRank(podDirectory(pod), ranks.size(), TIMEOUT));
            }
        }
    }

    /** Waits until every rank's requests have been answered. */
    void await() throws IOException {
        long startNs = System.nanoTime();
        while (true) {
            boolean answered = true;
            for (int i = 0; i < ranks.size(); i++) {
                answered &= ranks.get(i).poll();
            }
            long waitedNs = System.nanoTime() - startNs;
            if (answered || failure != null || waitedNs > CANCEL_DELAY.toNanos()) {
                checkGoingOn();
            }
            if (answered) {
                return;
            }
            if (waitedNs > TIMEOUT.toNanos()) {
                throw new IOException("A call got no answer.");
            }
            // Polling would take the core from the compiler.
            LockSupport.parkNanos(1);
        }
    }

    /** @throws CancellationException once the warm-up must stop */
    void checkGoingOn() throws IOException {
        if (cancelled.getAsBoolean()) {
            throw new CancellationException();
        }
        if (failure != null) {
            throw new IOException(failure);
        }
    }

    @Override
    public void sessionLost(int rank) {}

    @Override
    public void linkFailed(int pod, String reason) {
        failure = reason;
    }

    @Override
    public void callFailed(int rank, int culprit, boolean timedOut, String reason) {
        failure = reason;
    }

    @Override
    public void crashed(Throwable cause) {
        failure = cause.toString();
    }

    @Override
    public void close() throws IOException {
        engines.forEach(Engine::close);
        ranks.forEach(SyntheticRank::close);
        if (Files.exists(directory)) {
            AttemptFiles.delete(directory);
        }
    }

    private Path podDirectory(int pod) {
        return directory.resolve(String.valueOf(pod));
    }
}
