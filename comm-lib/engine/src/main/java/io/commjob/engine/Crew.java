package io.commjob.engine;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Shares copies and reductions between the engine's thread and some helpers, since one core cannot fill the memory bus.
 * The engine takes whatever no helper has, so it never waits for one to wake; and no helper works on after
 * {@link #finish}, so they need not know who owns the memory.
 */
final class Crew {
    static final int MOST_TASKS = 16;
    /** Long enough to bridge two batches of one call. */
    private static final long AWAKE_NS = TimeUnit.MICROSECONDS.toNanos(200);

    private final int size;
    private final List<Thread> helpers = new ArrayList<>();
    private final AtomicReferenceArray<@Nullable Runnable> tasks = new AtomicReferenceArray<>(MOST_TASKS);
    private final AtomicInteger unfinished = new AtomicInteger();
    private volatile @Nullable Throwable fault;
    private volatile boolean dismissed;
    private int added;

    /** The helpers start when they are first needed. */
    Crew(int size) {
        this.size = size;
    }

    boolean hasRoom() {
        return size > 0 && added < MOST_TASKS;
    }

    void add(Runnable task) {
        unfinished.incrementAndGet();
        tasks.set(added++, task);
    }

    /** Returns once every task that was added has run. */
    void finish() {
        for (int i = 0; i < Math.min(size, added - 1); i++) {
            if (i == helpers.size()) {
                helpers.add(Thread.ofPlatform().name("commjob-reducer").daemon().start(this::help));
            }
            LockSupport.unpark(helpers.get(i));
        }
        for (int i = 0; i < added; i++) {
            take(i);
        }
        added = 0;
        while (unfinished.get() > 0) {
            Thread.yield();
        }
        if (fault != null) {
            throw new IllegalStateException("A copy or reduction failed: " + fault, fault);
        }
    }

    void dismiss() {
        dismissed = true;
        helpers.forEach(LockSupport::unpark);
    }

    private void help() {
        long workedNs = System.nanoTime();
        while (!dismissed) {
            boolean worked = false;
            // From the far end, so that a slice tends to meet the same cache in each call.
            for (int i = MOST_TASKS - 1; i >= 0; i--) {
                worked |= take(i);
            }
            if (worked) {
                workedNs = System.nanoTime();
            } else if (System.nanoTime() - workedNs < AWAKE_NS) {
                Thread.yield();
            } else {
                LockSupport.park();
            }
        }
    }

    private boolean take(int index) {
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
