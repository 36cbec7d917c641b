package io.commjob.engine;

import io.commjob.channel.PollingBudget;
import java.util.concurrent.TimeUnit;

/**
 * Decides whether a loop with no work keeps polling or sleeps. Waking up costs tens of microseconds, so it polls between
 * calls that follow closely. Under a low CPU limit it polls for only a share of the limit, since throttling costs more.
 */
final class IdleStrategy {
    private static final long MAX_POLLING_NS = TimeUnit.MICROSECONDS.toNanos(1000);

    /** From this many cores on, one thread that never sleeps leaves room for the others. */
    private static final double UNTHROTTLED_CORES = 1.25;

    private static final double SHARE_OF_LIMIT = 0.25;

    private final boolean limited;
    private final PollingBudget budget;
    private boolean idle;
    private long idleSinceNs;
    private long allowedNs;

    IdleStrategy(double limitCores, long nowNs) {
        limited = limitCores < UNTHROTTLED_CORES;
        budget = new PollingBudget(
                limited ? Math.round(1 / (limitCores * SHARE_OF_LIMIT)) : PollingBudget.REFILL_DIVISOR, nowNs);
    }

    void onWork(long nowNs) {
        if (idle && (limited || nowNs - idleSinceNs >= allowedNs)) {
            stopPolling(nowNs);
        }
        idle = false;
    }

    boolean keepsPolling(long nowNs) {
        if (!idle) {
            idle = true;
            idleSinceNs = nowNs;
            allowedNs = budget.allowanceNs(MAX_POLLING_NS, nowNs);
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
