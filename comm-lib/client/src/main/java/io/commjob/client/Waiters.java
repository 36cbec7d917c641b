package io.commjob.client;

import io.commjob.channel.PollingBudget;
import io.commjob.channel.SessionLayout;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;

/**
 * How threads wait for a session: poll and yield, then sleep, serving the reply ring meanwhile. One sleeper watches the
 * socket, and the others park until something has happened.
 */
final class Waiters {
    static final long FOREVER = Long.MAX_VALUE;

    /** Waking a sleeper costs tens of microseconds, so a wait that is likely to be short stays awake. */
    static final long AWAKE_NS = TimeUnit.MICROSECONDS.toNanos(200);

    private static final long NAP_NS = TimeUnit.MILLISECONDS.toNanos(250);

    /** Held by the thread that watches the socket. */
    final ReentrantLock watch = new ReentrantLock();

    private final ConcurrentLinkedQueue<Thread> parked = new ConcurrentLinkedQueue<>();
    private final Connection connection;
    private final Attachment attachment;
    private final Receiver receiver;
    private final Pulse pulse;
    private final PollingBudget budget = new PollingBudget(PollingBudget.REFILL_DIVISOR, System.nanoTime());

    Waiters(Connection connection, Attachment attachment, Receiver receiver) {
        this.connection = connection;
        this.attachment = attachment;
        this.receiver = receiver;
        pulse = new Pulse(attachment);
    }

    /** Waits through interrupts, and keeps the flag. Even FOREVER ends: the sidecar times calls out, or is given up. */
    boolean await(BooleanSupplier done, long timeoutNs, long awakeNs) {
        long startNs = System.nanoTime();
        long activeNs = startNs;
        long allowedNs = budget.allowanceNs(awakeNs, startNs);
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
                allowedNs = budget.allowanceNs(awakeNs, activeNs);
            } else if (allowedNs > 0) {
                Thread.yield();
            } else {
                sleep(done, Math.min(NAP_NS, timeoutNs - (nowNs - startNs)));
            }
        }
    }

    /** Serves the ring without waiting, and returns whether there was anything to do. */
    boolean poll() {
        boolean worked = receiver.poll();
        if (worked) {
            wakeAll();
        }
        return worked;
    }

    /** Looks for a sidecar that is gone, for callers that poll and never sleep. */
    void checkPulse() {
        if (watch.tryLock()) {
            try {
                if (connection.isOpen() && pulse.hasStopped()) {
                    connection.markFailed(pulse.failure());
                }
            } finally {
                watch.unlock();
            }
            unparkAll();
            connection.endCallsIfFailed();
        }
    }

    void wakeAll() {
        if (watch.isLocked()) {
            attachment.doorbell.interruptSleep();
        }
        unparkAll();
    }

    private void sleep(BooleanSupplier done, long timeoutNs) {
        if (watch.tryLock()) {
            try {
                if (connection.isOpen()) {
                    watchSocket(done, timeoutNs);
                }
            } finally {
                watch.unlock();
            }
            unparkAll();
            connection.endCallsIfFailed();
            return;
        }
        parked.add(Thread.currentThread());
        if (watch.isLocked() && !done.getAsBoolean() && !receiver.hasOwnChores()) {
            park(timeoutNs);
        }
        parked.remove(Thread.currentThread());
    }

    private void watchSocket(BooleanSupplier done, long timeoutNs) {
        SessionLayout.announceSleep(attachment.file, SessionLayout.CLIENT_ASLEEP_AT);
        boolean idle = !receiver.hasReplies() && !receiver.hasOwnChores() && !done.getAsBoolean();
        if (idle && !attachment.doorbell.sleep(timeoutNs)) {
            connection.markFailed(Pulse.lost(attachment, "has gone"));
        } else if (pulse.hasStopped()) {
            connection.markFailed(pulse.failure());
        }
        SessionLayout.announceAwake(attachment.file, SessionLayout.CLIENT_ASLEEP_AT);
    }

    private void unparkAll() {
        if (!parked.isEmpty()) {
            parked.forEach(LockSupport::unpark);
        }
    }

    /** Parks even if the thread is interrupted. */
    static void park(long timeoutNs) {
        boolean interrupted = Thread.interrupted();
        LockSupport.parkNanos(timeoutNs);
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
