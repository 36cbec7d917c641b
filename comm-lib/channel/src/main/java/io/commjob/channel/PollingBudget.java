package io.commjob.channel;

/**
 * Limits how long a side polls before it sleeps. Polling saves a wake-up only if the other side can run meanwhile. It
 * cannot if the machine is overloaded, or if the two share a core across cgroups, where a yield has no effect. So
 * polling that finds nothing is charged to a budget. Once that is spent, the side sleeps at once until it is full
 * again. With a partial budget, each side would stop polling before the other had woken, and neither would recover.
 */
public final class PollingBudget {
    /** The budget refills by the elapsed time divided by this. */
    public static final int REFILL_DIVISOR = 3;

    /** The full budget, which is also the most that one wait is charged. */
    public static final int MAX_NS = 4_000_000;

    private final long refillDivisor;

    // Not synchronized, though threads share it: a lost update costs only a poll or a sleep.
    private long budgetNs = MAX_NS;
    private long refilledNs;
    private boolean spent;

    public PollingBudget(long refillDivisor, long nowNs) {
        this.refillDivisor = refillDivisor;
        refilledNs = nowNs;
    }

    /** How long a wait that begins now may poll. */
    public long allowanceNs(long wantedNs, long nowNs) {
        if (budgetNs < MAX_NS) {
            budgetNs = Math.min(MAX_NS, budgetNs + (nowNs - refilledNs) / refillDivisor);
        }
        refilledNs = nowNs;
        spent &= budgetNs < MAX_NS;
        return spent ? 0 : wantedNs;
    }

    public void charge(long polledNs) {
        budgetNs -= Math.min(MAX_NS, polledNs);
        spent |= budgetNs <= 0;
    }
}
