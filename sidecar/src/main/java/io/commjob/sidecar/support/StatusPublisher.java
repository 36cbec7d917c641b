package io.commjob.sidecar.support;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.commjob.control.status.AttemptStatus;
import io.commjob.control.status.AttemptStatus.State;
import io.commjob.control.support.ApiVersion;
import java.time.Duration;

/** Holds the status that this sidecar serves, and wakes the long polls when it changes. */
public final class StatusPublisher {
    private AttemptStatus status;

    public StatusPublisher(String job) {
        // Revisions start from the clock, so that a restarted sidecar does not repeat one.
        status = AttemptStatus.of(job, -1, State.JOINING, null).with(ApiVersion.CURRENT, System.currentTimeMillis());
    }

    public synchronized AttemptStatus current() {
        return status;
    }

    /** Replaces the status and assigns its revision. A status of an earlier attempt is ignored. */
    public synchronized void publish(AttemptStatus next) {
        if (next.attempt() >= status.attempt()
                && !next.with(status.version(), status.revision()).equals(status)) {
            status = next.with(status.version(), status.revision() + 1);
            notifyAll();
        }
    }

    public synchronized AttemptStatus awaitChange(long revision, Duration timeout) throws InterruptedException {
        long deadlineNs = System.nanoTime() + timeout.toNanos();
        while (status.revision() == revision && deadlineNs - System.nanoTime() > 0) {
            NANOSECONDS.timedWait(this, deadlineNs - System.nanoTime());
        }
        return status;
    }
}
