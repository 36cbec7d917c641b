package io.commjob.sidecar.support;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;

/** One thread that owns some state, so that the state needs no locks. Other threads hand it work. */
public final class Loop implements Executor, AutoCloseable {
    private final ScheduledThreadPoolExecutor thread;

    public Loop(String name) {
        thread = new ScheduledThreadPoolExecutor(
                1, Thread.ofPlatform().name(name).daemon().factory(), new ThreadPoolExecutor.DiscardPolicy());
        thread.setRemoveOnCancelPolicy(true);
    }

    /** Work that has not run yet. */
    public interface Timer {
        void cancel();
    }

    @Override
    public void execute(Runnable work) {
        thread.execute(loud(work));
    }

    public Timer after(Duration delay, Runnable work) {
        Future<?> future = thread.schedule(loud(work), delay.toNanos(), NANOSECONDS);
        return () -> future.cancel(false);
    }

    /** Missed turns are not made up for, so a count of turns leaves out the time that this process was paused. */
    public Timer every(Duration interval, Runnable work) {
        Future<?> future =
                thread.scheduleWithFixedDelay(loud(work), interval.toNanos(), interval.toNanos(), NANOSECONDS);
        return () -> future.cancel(false);
    }

    @Override
    public void close() {
        thread.shutdownNow();
    }

    /** An executor would swallow the exception, and leave a sidecar that lives but does nothing. */
    private static Runnable loud(Runnable work) {
        return () -> {
            try {
                work.run();
            } catch (RuntimeException | Error e) {
                Thread.currentThread().getUncaughtExceptionHandler().uncaughtException(Thread.currentThread(), e);
            }
        };
    }
}
