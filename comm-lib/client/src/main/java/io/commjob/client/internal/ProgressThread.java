package io.commjob.client.internal;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Processes replies while the app does not wait, between {@link #retain} and {@link #release}. It starts lazily. */
public final class ProgressThread {
    private final Waiters waiters;
    private final AtomicInteger users = new AtomicInteger();
    private volatile boolean stopped;
    private @Nullable Thread thread;

    ProgressThread(Waiters waiters) {
        this.waiters = waiters;
    }

    public void retain() {
        if (users.getAndIncrement() == 0) {
            wake();
        }
    }

    public void release() {
        users.decrementAndGet();
    }

    void stop() {
        stopped = true;
        wake();
    }

    private synchronized void wake() {
        if (thread != null) {
            LockSupport.unpark(thread);
        } else if (!stopped) {
            thread = Thread.ofPlatform().name("commjob-progress").daemon().start(this::run);
        }
    }

    private void run() {
        BooleanSupplier unneeded = () -> stopped || users.get() == 0;
        while (!stopped) {
            // No polling: the app may need the core.
            waiters.await(unneeded, Waiters.FOREVER, 0);
            if (!stopped && users.get() == 0) {
                LockSupport.park();
            }
        }
    }
}
