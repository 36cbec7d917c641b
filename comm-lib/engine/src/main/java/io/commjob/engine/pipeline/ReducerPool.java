package io.commjob.engine.pipeline;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Shares copies and reductions between the engine's thread and worker threads, since one core cannot fill the memory
 * bus. The engine runs every task that no worker has taken, so it never waits for one to wake. No task runs after
 * {@link #runAll} has returned, so tasks need not pin their memory.
 */
final class ReducerPool {
    static final int MAX_TASKS = 16;

    /** Long enough that a worker stays awake between two batches of one call. */
    private static final long SPIN_NS = TimeUnit.MICROSECONDS.toNanos(200);

    private final int size;
    private final List<Thread> workers = new ArrayList<>();
    private final AtomicReferenceArray<@Nullable Runnable> tasks = new AtomicReferenceArray<>(MAX_TASKS);
    private final AtomicInteger unfinished = new AtomicInteger();
    private volatile @Nullable Throwable fault;
    private volatile boolean closed;
    private int added;

    /** The workers start when they are first needed. */
    ReducerPool(int size) {
        this.size = size;
    }

    boolean hasRoom() {
        return size > 0 && added < MAX_TASKS;
    }

    void add(Runnable task) {
        unfinished.incrementAndGet();
        tasks.set(added++, task);
    }

    /** Returns once every task that was added has run. */
    void runAll() {
        for (int i = 0; i < Math.min(size, added - 1); i++) {
            if (i == workers.size()) {
                workers.add(Thread.ofPlatform().name("commjob-reducer").daemon().start(this::work));
            }
            LockSupport.unpark(workers.get(i));
        }
        for (int i = 0; i < added; i++) {
            tryRun(i);
        }
        added = 0;
        while (unfinished.get() > 0) {
            Thread.yield();
        }
        if (fault != null) {
            throw new IllegalStateException("A copy or reduction failed: " + fault, fault);
        }
    }

    void close() {
        closed = true;
        workers.forEach(LockSupport::unpark);
    }

    private void work() {
        long workedNs = System.nanoTime();
        while (!closed) {
            boolean worked = false;
            // The engine starts from the other end, so a slice tends to run on the same core in each call.
            for (int i = MAX_TASKS - 1; i >= 0; i--) {
                worked |= tryRun(i);
            }
            if (worked) {
                workedNs = System.nanoTime();
            } else if (System.nanoTime() - workedNs < SPIN_NS) {
                Thread.yield();
            } else {
                LockSupport.park();
            }
        }
    }

    private boolean tryRun(int index) {
        Runnable task = tasks.get(index) == null ? null : tasks.getAndSet(index, null);
        if (task == null) {
            return false;
        }
        try {
            task.run();
        } catch (RuntimeException | Error e) {
            fault = e;
        }
        unfinished.decrementAndGet();
        return true;
    }
}
