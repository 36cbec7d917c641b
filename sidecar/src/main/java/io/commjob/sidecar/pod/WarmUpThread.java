package io.commjob.sidecar.pod;

import io.commjob.control.settings.SidecarSettings;
import io.commjob.engine.api.EngineException;
import io.commjob.engine.api.TransportException;
import io.commjob.engine.system.CpuLimit;
import io.commjob.engine.system.Threads;
import io.commjob.engine.warmup.WarmUp;
import io.commjob.sidecar.support.Log;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Runs the sidecar's one {@link WarmUp}, while the app starts. It is only for speed, so a failure is only logged. */
final class WarmUpThread {
    /** Usually enough for the rendezvous, and for a compiled program to reach MPI_Init. It would slow both down. */
    private static final Duration START_DELAY = Duration.ofSeconds(1);

    private static final Duration STOP_TIMEOUT = Duration.ofSeconds(3);

    private final LocalPod pod;
    private final CompletableFuture<Boolean> mayStart = new CompletableFuture<>();
    private volatile @Nullable Thread thread;
    private volatile BooleanSupplier hasSeenCall = () -> false;
    private volatile boolean stopped;

    WarmUpThread(LocalPod pod) {
        this.pod = pod;
    }

    /** Call it after the real transport has been opened, since the first one decides how its library is loaded. */
    void schedule(BooleanSupplier realCalls) {
        hasSeenCall = realCalls;
        start(() -> {});
    }

    /** For a pod without an attempt. It opens the real transport for a moment, for the same reason. */
    void runOnStandby() {
        start(() -> {
            boolean rdma = pod.settings().transport().rdma() != SidecarSettings.Rdma.DISABLED
                    && Transports.rdmaProblem(pod.settings()) == null;
            Transports.openAtAnyPort(pod, rdma).close();
        });
    }

    private void start(Runnable first) {
        if (thread == null && pod.settings().warmUp() && pod.settings().shape().worldSize() > 1) {
            mayStart.completeOnTimeout(true, START_DELAY.toMillis(), TimeUnit.MILLISECONDS);
            thread = Thread.ofPlatform()
                    .name("warm-up")
                    .daemon()
                    .start(() -> run(first, () -> stopped || hasSeenCall.getAsBoolean()));
        }
    }

    /** Unless the sidecar takes its collectives, an MPI job has no use for the engine. Any thread may call it. */
    void onMpiInit() {
        if (!pod.settings().mpi().collectives()) {
            cancel();
        }
    }

    /** Waits for its end, so it must not run on the loop. */
    void stop() {
        Thread running = thread;
        if (running == null) {
            return;
        }
        cancel();
        Threads.join(running, STOP_TIMEOUT);
    }

    private void cancel() {
        stopped = true;
        mayStart.complete(false);
    }

    private void run(Runnable first, BooleanSupplier cancelled) {
        mayStart.join();
        SidecarSettings settings = pod.settings();
        WarmUp.Shape shape = new WarmUp.Shape(
                settings.shape().pods(),
                settings.shape().ranks(),
                settings.algorithms(),
                Runtime.getRuntime().availableProcessors());
        Path directory = settings.directory().root().resolve("warm");
        long startNs = System.nanoTime();
        try {
            first.run();
            boolean ended = WarmUp.run(
                    shape, directory, () -> Transports.openOnLoopback(pod), CpuLimit.cores(Path.of("/")), cancelled);
            Log.info("the warm-up " + (ended ? "has ended" : "was stopped") + " after "
                    + TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startNs) + " ms");
        } catch (IOException | EngineException | TransportException e) {
            Log.warn("the first calls will be slow, because the warm-up has failed: " + e.getMessage());
        }
    }
}
