package io.commjob.engine.warmup;

import io.commjob.engine.api.Transport;
import io.commjob.engine.system.Libc;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * Makes calls on engines of its own until the JVM has compiled them. Compiled code belongs to the process, so the real
 * engine gets it, and its metrics and traces see nothing.
 */
public final class WarmUp {
    private static final int ROUNDS_PER_BATCH = 16;

    /**
     * The batches of each job. An engine's first and last moments take branches of their own, and the compiler must have seen
     * those before the real engine takes them. So short jobs come before the long one.
     */
    private static final int[] BATCHES = {1, 2, 12};

    /** Long enough for the engines to fall asleep, which is a path to compile too. */
    private static final long PAUSE_NS = TimeUnit.MILLISECONDS.toNanos(2);

    private static final int ROUNDS_PER_PAUSE = 4;
    private static final int MAX_PAUSES_FOR_COMPILER = 250;

    /** Of a CPU limit, so that the sidecar's own work is not throttled. */
    private static final double MAX_SHARE_OF_LIMIT = 0.5;

    /**
     * What of a job decides the code that its calls run. More than two pods, or two ranks in a pod, run the same loops
     * more often.
     *
     * @param algorithms the user's rules for choosing algorithms
     * @param cores how many each engine may use
     */
    public record Shape(int pods, int ranksPerPod, String algorithms, int cores) {
        public Shape {
            pods = Math.min(pods, 2);
            ranksPerPod = Math.min(ranksPerPod, 2);
            cores = Math.min(cores, 2);
        }
    }

    private final double limitCores;
    private final long startNs = System.nanoTime();
    private final long startCpuNs = Libc.processCpuNs();

    private WarmUp(double limitCores) {
        this.limitCores = limitCores;
    }

    /**
     * Returns true if it ran to its end, and false if it was cancelled.
     *
     * @param directory made for its files, and then deleted
     * @param cancelled asked between any two steps
     * @throws IOException if a call fails; or the engine's or the transport's own exception
     */
    public static boolean run(
            Shape shape, Path directory, Supplier<Transport> transports, double limitCores, BooleanSupplier cancelled)
            throws IOException {
        WarmUp warmUp = new WarmUp(limitCores);
        for (int index = 0; index < BATCHES.length; index++) {
            try (SyntheticJob job = new SyntheticJob(shape, directory, cancelled)) {
                job.start(transports, index != 1);
                warmUp.runBatches(job, new CallMix(job, index), BATCHES[index]);
            } catch (CancellationException e) {
                return false;
            }
        }
        return true;
    }

    private void runBatches(SyntheticJob job, CallMix calls, int batches) throws IOException {
        for (int round = 1; round <= batches * ROUNDS_PER_BATCH; round++) {
            calls.runRound();
            if (round % ROUNDS_PER_PAUSE == 0) {
                pause(job);
            }
            while (isOverLimit()) {
                pause(job);
            }
            if (round % ROUNDS_PER_BATCH == 0) {
                awaitCompiler(job);
            }
        }
    }

    /** More calls would only take the core from it. With the engines asleep, the process is busy as long as it is. */
    private static void awaitCompiler(SyntheticJob job) throws IOException {
        for (int pauses = 0; pauses < MAX_PAUSES_FOR_COMPILER; pauses++) {
            long beforeNs = Libc.processCpuNs();
            pause(job);
            if (Libc.processCpuNs() - beforeNs < PAUSE_NS / 4) {
                return;
            }
        }
    }

    private boolean isOverLimit() {
        return Libc.processCpuNs() - startCpuNs > (System.nanoTime() - startNs) * limitCores * MAX_SHARE_OF_LIMIT;
    }

    private static void pause(SyntheticJob job) throws IOException {
        LockSupport.parkNanos(PAUSE_NS);
        job.checkGoingOn();
    }
}
