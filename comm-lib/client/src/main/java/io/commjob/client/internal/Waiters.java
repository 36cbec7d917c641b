package io.commjob.client.internal;

import io.commjob.channel.PollingBudget;
import io.commjob.channel.SessionLayout;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;

/**
 * Lets threads wait for calls: they poll the reply ring and yield, then sleep. One sleeping thread waits on the socket,
 * and the others park until it wakes them.
 */
public final class Waiters {
    public static final long FOREVER = Long.MAX_VALUE;

    /** How long to poll before sleeping. A wake-up costs tens of microseconds, which a short wait should not pay. */
    public static final long POLL_NS = TimeUnit.MICROSECONDS.toNanos(200);

    private static final long MAX_SLEEP_NS = TimeUnit.MILLISECONDS.toNanos(250);

    /** Held by the thread that waits on the socket or checks the heartbeat. */
    private final ReentrantLock socketLock = new ReentrantLock();

    private final ConcurrentLinkedQueue<Thread> parked = new ConcurrentLinkedQueue<>();
    private final ClientChannel channel;
    private final ReplyReader replies;
    private final HeartbeatMonitor heartbeat;
    final PollingBudget budget = new PollingBudget(PollingBudget.REFILL_DIVISOR, System.nanoTime());

    Waiters(ClientChannel channel, ReplyReader replies) {
        this.channel = channel;
        this.replies = replies;
        heartbeat = new HeartbeatMonitor(channel);
    }

    /** Ignores interrupts, but keeps the flag. FOREVER is safe: calls time out, and so does the sidecar's heartbeat. */
    public boolean await(BooleanSupplier done, long timeoutNs, long pollNs) {
        long startNs = System.nanoTime();
        long activeNs = startNs;
        long allowedNs = budget.allowanceNs(pollNs, startNs);
        while (true) {
            long nowNs = System.nanoTime();
            if (allowedNs > 0 && nowNs - activeNs >= allowedNs) {
                budget.charge(nowNs - activeNs);
                allowedNs = 0;
            }
            boolean worked = poll();
            if (done.getAsBoolean()) {
                return true;
            }
            if (nowNs - startNs >= timeoutNs) {
                return false;
            }
            if (worked) {
                activeNs = System.nanoTime();
                allowedNs = budget.allowanceNs(pollNs, activeNs);
            } else if (allowedNs > 0) {
                Thread.yield();
            } else {
                sleep(done, Math.min(MAX_SLEEP_NS, timeoutNs - (nowNs - startNs)));
            }
        }
    }

    /** Reads replies without waiting, and returns whether there was anything to do. */
    public boolean poll() {
        boolean worked = replies.poll();
        if (worked) {
            wakeAll();
        }
        return worked;
    }

    /** Detects a lost sidecar, for callers that poll and never sleep. */
    public void checkHeartbeat() {
        tryWatchSidecar(() -> true, 0);
    }

    /** Fails the pending calls of a closed channel, and unmaps it once no thread waits on its socket. */
    void close() {
        failCallsIfChannelFailed();
        socketLock.lock();
        try {
            channel.unmap();
        } finally {
            socketLock.unlock();
        }
    }

    private void sleep(BooleanSupplier done, long timeoutNs) {
        if (!tryWatchSidecar(done, timeoutNs)) {
            parked.add(Thread.currentThread());
            if (socketLock.isLocked() && !done.getAsBoolean() && !replies.hasDeferredCopies()) {
                park(timeoutNs);
            }
            parked.remove(Thread.currentThread());
        }
    }

    /** Sleeps on the socket for up to the timeout, then checks the heartbeat. False if another thread is doing so. */
    private boolean tryWatchSidecar(BooleanSupplier done, long timeoutNs) {
        if (!socketLock.tryLock()) {
            return false;
        }
        try {
            if (channel.isOpen()) {
                if (timeoutNs > 0) {
                    sleepOnSocket(done, timeoutNs);
                }
                heartbeat.check();
            }
        } finally {
            socketLock.unlock();
        }
        unparkAll();
        failCallsIfChannelFailed();
        return true;
    }

    private void sleepOnSocket(BooleanSupplier done, long timeoutNs) {
        SessionLayout.announceSleep(channel.file, SessionLayout.CLIENT_ASLEEP_AT);
        boolean idle = !replies.hasReplies() && !replies.hasDeferredCopies() && !done.getAsBoolean();
        if (idle && !channel.doorbell.sleep(timeoutNs)) {
            channel.onSidecarLost("has gone");
        }
        SessionLayout.announceAwake(channel.file, SessionLayout.CLIENT_ASLEEP_AT);
    }

    private void failCallsIfChannelFailed() {
        ChannelException cause = channel.failure.get();
        if (cause != null) {
            replies.shutDown(cause);
            wakeAll();
            channel.doorbell.close();
        }
    }

    private void wakeAll() {
        if (socketLock.isLocked()) {
            channel.doorbell.interruptSleep();
        }
        unparkAll();
    }

    private void unparkAll() {
        if (!parked.isEmpty()) {
            parked.forEach(LockSupport::unpark);
        }
    }

    /** Parks even if the thread is interrupted. */
    public static void park(long timeoutNs) {
        boolean interrupted = Thread.interrupted();
        LockSupport.parkNanos(timeoutNs);
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
