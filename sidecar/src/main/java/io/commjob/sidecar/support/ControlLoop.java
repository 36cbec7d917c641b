package io.commjob.sidecar.support;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;

/** One thread that owns some state, so that the state needs no locks. Other threads submit tasks. */
public final class ControlLoop implements Executor, AutoCloseable {
    private final ScheduledThreadPoolExecutor thread;

    public ControlLoop(String name) {
        thread = new ScheduledThreadPoolExecutor(
                1, Thread.ofPlatform().name(name).daemon().factory(), new ThreadPoolExecutor.DiscardPolicy());
        thread.setRemoveOnCancelPolicy(true);
    }

    /** A scheduled task. */
    public interface Timer {
        void cancel();
    }

    @Override
    public void execute(Runnable work) {
        thread.execute(failLoudly(work));
    }

    public Timer after(Duration delay, Runnable work) {
        Future<?> future = thread.schedule(failLoudly(work), delay.toNanos(), NANOSECONDS);
        return () -> future.cancel(false);
    }

    /** Missed ticks are skipped, so a count of ticks excludes the time that this process was paused. */
    public Timer every(Duration interval, Runnable work) {
        Future<?> future =
                thread.scheduleWithFixedDelay(failLoudly(work), interval.toNanos(), interval.toNanos(), NANOSECONDS);
        return () -> future.cancel(false);
    }

    @Override
    public void close() {
        thread.shutdownNow();
    }

    /** An executor would swallow the exception, and leave the sidecar alive but idle. */
    private static Runnable failLoudly(Runnable work) {
        return () -> {
            try {
                work.run();
            } catch (RuntimeException | Error e) {
                Thread.currentThread().getUncaughtExceptionHandler().uncaughtException(Thread.currentThread(), e);
            }
        };
    }
}
