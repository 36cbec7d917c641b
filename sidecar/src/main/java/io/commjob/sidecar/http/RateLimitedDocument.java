package io.commjob.sidecar.http;

import java.time.Duration;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/**
 * A costly document. It is generated at most four times a second, and less often if that takes long. Requests that
 * arrive meanwhile share the next copy.
 */
final class RateLimitedDocument {
    private static final long MIN_INTERVAL_NS = Duration.ofMillis(250).toNanos();
    private static final long MAX_INTERVAL_NS = Duration.ofSeconds(2).toNanos();

    private final Supplier<byte[]> source;
    private final ReentrantLock lock = new ReentrantLock(true);
    private byte[] copy = new byte[0];
    private long begunNs = System.nanoTime();
    private long nextNs = begunNs;

    RateLimitedDocument(Supplier<byte[]> source) {
        this.source = source;
    }

    /** Returns a copy whose generation started after this call. */
    byte[] get() throws InterruptedException {
        long askedNs = System.nanoTime();
        lock.lockInterruptibly();
        try {
            if (begunNs - askedNs <= 0) {
                Thread.sleep(Duration.ofNanos(Math.max(0, nextNs - System.nanoTime())));
                long startNs = System.nanoTime();
                copy = source.get();
                begunNs = startNs;
                long endNs = System.nanoTime();
                nextNs = endNs + Math.clamp(9 * (endNs - startNs), MIN_INTERVAL_NS, MAX_INTERVAL_NS);
            }
            return copy;
        } finally {
            lock.unlock();
        }
    }
}
