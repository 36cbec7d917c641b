package io.commjob.engine.pipeline;

import io.commjob.engine.system.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Threads that copy and reduce, so that the engine's thread is free to serve the network. Only that thread calls this
 * class. The workers start when they are first needed.
 */
final class ReducerPool {
    static final int MAX_TASKS = 64;

    private static final int MAX_WORKERS = 15;

    /** Long enough that a worker stays awake between two tasks of one call. */
    private static final long POLL_NS = TimeUnit.MICROSECONDS.toNanos(200);

    private static final Duration STOP_TIMEOUT = Duration.ofSeconds(5);

    /** A piece of work. It may be submitted again once it has ended. */
    abstract static class Task {
        private boolean engineMayRun;
        private volatile boolean ran;
        private @Nullable Throwable fault;

        /** Runs on any thread. */
        abstract void run();

        /** Runs on the engine's thread. */
        abstract void onEnded();
    }

    final int size;

    private final Runnable wakeEngine;
    private final List<Thread> workers = new ArrayList<>();
    private final List<Task> unfinished = new ArrayList<>();
    private final AtomicReferenceArray<Task> queue = new AtomicReferenceArray<>(MAX_TASKS);
    private final AtomicLong taken = new AtomicLong();
    private final AtomicBoolean engineAsleep = new AtomicBoolean();
    private final AtomicLong busyNs = new AtomicLong();
    private boolean behind;
    private volatile long submitted;
    private volatile boolean closed;

    ReducerPool(int size, Runnable wakeEngine) {
        this.size = size;
        this.wakeEngine = wakeEngine;
    }

    /**
     * One worker for each of the sidecar's cores beside the engine's own, where the job's sidecars on one node share its
     * cores equally. The work grows with the pod's ranks, so a small pod on a large node takes only a few.
     */
    static int sizeFor(int cores, int podsOnNode, int ranks) {
        return Math.clamp(Math.min(cores / podsOnNode - 1, 2 * ranks), 0, MAX_WORKERS);
    }

    boolean hasRoom() {
        return size > 0 && unfinished.size() < MAX_TASKS;
    }

    /** @param engineMayRun whether the engine has no message to wait for meanwhile, and so may as well take it itself */
    void submit(Task task, boolean engineMayRun) {
        task.engineMayRun = engineMayRun;
        task.ran = false;
        unfinished.add(task);
        behind |= unfinished.size() > 2 * size;
        long position = submitted;
        queue.set(slotOf(position), task);
        submitted = position + 1;
        // A single task that the engine may run is done before a worker would have woken.
        int wanted = Math.min(size, unfinished.size() - (engineMayRun ? 1 : 0));
        if (wanted > workers.size()) {
            workers.add(Thread.ofPlatform().name("commjob-reducer").daemon().start(this::work));
        }
        for (int i = 0; i < Math.min(wanted, workers.size()); i++) {
            LockSupport.unpark(workers.get(i));
        }
    }

    /** Runs at most one task, ends those that have run, and returns 0 if there was nothing to do. */
    int poll() {
        if (unfinished.isEmpty()) {
            return 0;
        }
        int work = runNext(true) ? 1 : 0;
        for (int i = 0; i < unfinished.size(); ) {
            Task task = unfinished.get(i);
            if (!task.ran) {
                i++;
                continue;
            }
            if (task.fault != null) {
                throw new IllegalStateException("A copy or reduction failed: " + task.fault, task.fault);
            }
            unfinished.remove(i);
            task.onEnded();
            work++;
        }
        behind &= !unfinished.isEmpty();
        return work;
    }

    /**
     * Whether tasks have had to wait for a worker since it last had none. The engine then gains nothing by polling, and takes
     * a core from them.
     */
    boolean isBehind() {
        return submitted > taken.get() || behind;
    }

    /** Asks the workers to wake the engine, and returns false if it has something to do already. */
    boolean announceAsleep() {
        engineAsleep.set(true);
        for (int i = 0; i < unfinished.size(); i++) {
            if (unfinished.get(i).ran) {
                return false;
            }
        }
        long next = taken.get();
        return next == submitted || !queue.get(slotOf(next)).engineMayRun;
    }

    void announceAwake() {
        engineAsleep.set(false);
    }

    /** The workers' time in tasks. */
    long busyNs() {
        return busyNs.get();
    }

    /** Returns whether the workers have ended. Only then may the tasks' memory be unmapped. */
    boolean close() {
        closed = true;
        workers.forEach(LockSupport::unpark);
        return workers.stream().allMatch(worker -> Threads.join(worker, STOP_TIMEOUT));
    }

    private void work() {
        long workedNs = System.nanoTime();
        while (!closed) {
            long startNs = System.nanoTime();
            if (runNext(false)) {
                workedNs = System.nanoTime();
                busyNs.addAndGet(workedNs - startNs);
                // With a long queue, the engine can end several tasks for one wake-up.
                if (submitted - taken.get() <= size && engineAsleep.compareAndSet(true, false)) {
                    wakeEngine.run();
                }
            } else if (startNs - workedNs < POLL_NS) {
                Thread.yield();
            } else {
                LockSupport.park();
            }
        }
    }

    private boolean runNext(boolean onEngine) {
        for (long next = taken.get(); next < submitted; next = taken.get()) {
            Task task = queue.get(slotOf(next));
            if (onEngine && !task.engineMayRun) {
                return false;
            }
            if (taken.compareAndSet(next, next + 1)) {
                try {
                    task.run();
                } catch (RuntimeException | Error e) {
                    task.fault = e;
                }
                task.ran = true;
                return true;
            }
        }
        return false;
    }

    private static int slotOf(long position) {
        return (int) (position % MAX_TASKS);
    }
}
