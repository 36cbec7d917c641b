package io.commjob.engine;

import java.util.concurrent.TimeUnit;

/**
 * Decides whether a loop with nothing to do polls on or sleeps. Waking up costs tens of microseconds, so it stays awake
 * between calls that follow closely; but under a CPU limit only within a budget, since being throttled costs far more.
 */
final class Wakefulness {
    private static final long AWAKE_NS = TimeUnit.MICROSECONDS.toNanos(1000);

    /** Above this many cores, one thread that never sleeps leaves room for the others. */
    private static final double AMPLE_CORES = 1.25;

    private static final double SHARE_OF_LIMIT = 0.25;

    /** The share of all time that may go to polling in vain. */
    private final double share;

    private long workedNs;
    private long askedNs;
    private boolean polling;
    private double budgetNs = (double) AWAKE_NS;

    Wakefulness(double limitCores, long nowNs) {
        share = limitCores >= AMPLE_CORES ? 1 : limitCores * SHARE_OF_LIMIT;
        workedNs = nowNs;
        askedNs = nowNs;
    }

    void worked(long nowNs) {
        settle(nowNs);
        workedNs = nowNs;
        polling = false;
    }

    boolean staysAwake(long nowNs) {
        settle(nowNs);
        polling = nowNs - workedNs < AWAKE_NS && budgetNs > 0;
        return polling;
    }

    private void settle(long nowNs) {
        budgetNs = Math.min((double) AWAKE_NS, budgetNs + (double) (nowNs - askedNs) * (polling ? share - 1 : share));
        askedNs = nowNs;
    }
}
