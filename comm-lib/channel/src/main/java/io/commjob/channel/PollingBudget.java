package io.commjob.channel;

/**
 * How long a side may poll before it sleeps. Polling saves a wake-up only if the other side can run meanwhile. It cannot
 * when the two share a core across cgroups, where a yield hands nothing over, or when other programs crowd the machine.
 * So polling that was in vain is charged to a budget, and a side that has spent it sleeps at once until it is
 * full again. Polling on a part of it would keep both sides poor: each would give up before the other had woken.
 */
public final class PollingBudget {
    /** One part in this many of all time may go to polling in vain. */
    public static final int REFILL_DIVISOR = 3;

    /** What can be saved up, and the most that one wait is charged. */
    public static final int MAX_NS = 4_000_000;

    private final long refillDivisor;

    // Threads may share one: a lost update costs only a poll or a sleep.
    private long budgetNs = MAX_NS;
    private long refilledNs;
    private boolean spent;

    public PollingBudget(long refillDivisor, long nowNs) {
        this.refillDivisor = refillDivisor;
        refilledNs = nowNs;
    }

    /** For a wait that begins now. */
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
