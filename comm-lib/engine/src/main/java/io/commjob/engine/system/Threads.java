package io.commjob.engine.system;

import java.time.Duration;

/** Waits for threads that must end before their memory is freed. */
public final class Threads {
    private Threads() {}

    /** Waits even if the caller was interrupted before, and returns whether the thread has ended. */
    public static boolean join(Thread thread, Duration timeout) {
        boolean interrupted = Thread.interrupted();
        try {
            return thread.join(timeout);
        } catch (InterruptedException e) {
            interrupted = true;
            return false;
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
