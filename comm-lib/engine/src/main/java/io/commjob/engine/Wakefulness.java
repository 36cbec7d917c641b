package io.commjob.engine;

import io.commjob.channel.PollingBudget;
import java.util.concurrent.TimeUnit;

/**
 * Decides whether a loop with nothing to do polls on or sleeps. Waking up costs tens of microseconds, so it stays awake
 * between calls that follow closely. Under a CPU limit all polling is rationed, since being throttled costs far more.
 */
final class Wakefulness {
    private static final long AWAKE_NS = TimeUnit.MICROSECONDS.toNanos(1000);

    /** From this many cores on, one thread that never sleeps leaves room for the others. */
    private static final double AMPLE_CORES = 1.25;

    private static final double SHARE_OF_LIMIT = 0.25;

    private final boolean limited;
    private final PollingBudget budget;
    private boolean idle;
    private long idleSinceNs;
    private long allowedNs;

    Wakefulness(double limitCores, long nowNs) {
        limited = limitCores < AMPLE_CORES;
        budget = new PollingBudget(
                limited ? Math.round(1 / (limitCores * SHARE_OF_LIMIT)) : PollingBudget.REFILL_DIVISOR, nowNs);
    }

    void worked(long nowNs) {
        if (idle && (limited || nowNs - idleSinceNs >= allowedNs)) {
            stopPolling(nowNs);
        }
        idle = false;
    }

    boolean staysAwake(long nowNs) {
        if (!idle) {
            idle = true;
            idleSinceNs = nowNs;
            allowedNs = budget.allowanceNs(AWAKE_NS, nowNs);
        }
        if (nowNs - idleSinceNs >= allowedNs) {
            stopPolling(nowNs);
        }
        return allowedNs > 0;
    }

    private void stopPolling(long nowNs) {
        if (allowedNs > 0) {
            budget.charge(nowNs - idleSinceNs);
            allowedNs = 0;
        }
    }
}
