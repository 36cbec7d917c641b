package io.commjob.controller.kube;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** A token bucket for writes to the API server; fabric8 has none of its own. */
final class WriteLimiter {
    private final long intervalNs;
    private final long burstNs;
    private long nextFreeNs;

    WriteLimiter(int perSecond, int burst) {
        intervalNs = TimeUnit.SECONDS.toNanos(1) / perSecond;
        burstNs = intervalNs * (burst - 1);
        nextFreeNs = System.nanoTime() - burstNs;
    }

    void acquire() {
        long readyNs = reserve(System.nanoTime());
        while (readyNs - System.nanoTime() > 0 && !Thread.currentThread().isInterrupted()) {
            LockSupport.parkNanos(readyNs - System.nanoTime());
        }
    }

    /** Takes a token, and returns when it may be used. */
    synchronized long reserve(long nowNs) {
        long readyNs = nowNs + Math.max(nextFreeNs - nowNs, -burstNs);
        nextFreeNs = readyNs + intervalNs;
        return readyNs;
    }
}
