package io.commjob.sidecar.support;

import io.commjob.control.status.AttemptStatus;
import io.commjob.control.status.AttemptStatus.State;
import io.commjob.control.status.Cause;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** The status that this sidecar serves, and the long polls that wait for it to change. */
public final class StatusBoard {
    private final ReentrantLock lock = new ReentrantLock();
    private final Condition changed = lock.newCondition();
    private volatile AttemptStatus status;

    public StatusBoard(String job) {
        // Revisions start from the clock, so that a restarted sidecar does not repeat one.
        status = revise(plain(job, -1, State.JOINING, null), System.currentTimeMillis());
    }

    /** A status that tells only the state and the cause. */
    public static AttemptStatus plain(String job, int attempt, State state, @Nullable Cause cause) {
        return new AttemptStatus(job, attempt, 0, state, null, false, List.of(), null, null, cause);
    }

    public AttemptStatus current() {
        return status;
    }

    /** Takes all but the revision. News of an earlier attempt is dropped. */
    public void publish(AttemptStatus next) {
        lock.lock();
        try {
            if (next.attempt() >= status.attempt()
                    && !revise(next, status.revision()).equals(status)) {
                status = revise(next, status.revision() + 1);
                changed.signalAll();
            }
        } finally {
            lock.unlock();
        }
    }

    public AttemptStatus awaitOtherThan(long revision, Duration limit) throws InterruptedException {
        lock.lock();
        try {
            long leftNs = limit.toNanos();
            while (status.revision() == revision && leftNs > 0) {
                leftNs = changed.awaitNanos(leftNs);
            }
            return status;
        } finally {
            lock.unlock();
        }
    }

    private static AttemptStatus revise(AttemptStatus status, long revision) {
        return new AttemptStatus(
                status.job(),
                status.attempt(),
                revision,
                status.state(),
                status.waitingFor(),
                status.attached(),
                status.lanes(),
                status.degraded(),
                status.stall(),
                status.cause());
    }
}
