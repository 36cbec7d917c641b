package io.commjob.client;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Serves a session while async calls need that and the app does not wait. It starts on first need. */
final class ProgressThread {
    private final Waiters waiters;
    private final AtomicInteger needs = new AtomicInteger();
    private volatile boolean stopped;
    private @Nullable Thread thread;

    ProgressThread(Waiters waiters) {
        this.waiters = waiters;
    }

    void need() {
        if (needs.getAndIncrement() == 0) {
            wake();
        }
    }

    void needNoMore() {
        needs.decrementAndGet();
    }

    synchronized void stop() {
        stopped = true;
        if (thread != null) {
            LockSupport.unpark(thread);
        }
    }

    private synchronized void wake() {
        if (thread != null) {
            LockSupport.unpark(thread);
        } else if (!stopped) {
            thread = Thread.ofPlatform().name("commjob-progress").daemon().start(this::run);
        }
    }

    private void run() {
        BooleanSupplier unneeded = () -> stopped || needs.get() == 0;
        while (!stopped) {
            // It sleeps at once: the app may need the core.
            waiters.await(unneeded, Waiters.FOREVER, 0);
            if (!stopped && needs.get() == 0) {
                LockSupport.park();
            }
        }
    }
}
