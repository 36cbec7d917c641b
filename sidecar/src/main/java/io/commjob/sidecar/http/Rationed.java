package io.commjob.sidecar.http;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.locks.ReentrantLock;

/**
 * A document that costs something to make. However many ask, it is made at most four times a second, and less often
 * if that takes long. Those who wait meanwhile share the next copy.
 */
final class Rationed {
    private static final long LEAST_PAUSE_NS = Duration.ofMillis(250).toNanos();
    private static final long LONGEST_PAUSE_NS = Duration.ofSeconds(2).toNanos();

    interface Source {
        byte[] make() throws IOException, InterruptedException;
    }

    private final Source source;
    private final ReentrantLock lock = new ReentrantLock(true);
    private byte[] copy = new byte[0];
    private long begunNs = System.nanoTime();
    private long nextNs = begunNs;

    Rationed(Source source) {
        this.source = source;
    }

    /** A copy that was begun after this call. */
    byte[] get() throws IOException, InterruptedException {
        long askedNs = System.nanoTime();
        lock.lockInterruptibly();
        try {
            if (begunNs - askedNs <= 0) {
                Thread.sleep(Duration.ofNanos(Math.max(0, nextNs - System.nanoTime())));
                long startNs = System.nanoTime();
                copy = source.make();
                begunNs = startNs;
                long endNs = System.nanoTime();
                nextNs = endNs + Math.clamp(9 * (endNs - startNs), LEAST_PAUSE_NS, LONGEST_PAUSE_NS);
            }
            return copy;
        } finally {
            lock.unlock();
        }
    }
}
