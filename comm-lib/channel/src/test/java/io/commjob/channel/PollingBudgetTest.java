package io.commjob.channel;

import static io.commjob.channel.PollingBudget.MAX_NS;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PollingBudgetTest {
    private static final long WANTED_NS = 200_000;

    private final PollingBudget budget = new PollingBudget(2, 0);

    @Test
    void aWaitMayPollInFullWhileAnyBudgetIsLeft() {
        budget.charge(MAX_NS - 1);
        assertThat(budget.allowanceNs(WANTED_NS, 0)).isEqualTo(WANTED_NS);
    }

    @Test
    void aSpentBudgetAllowsNothingUntilItIsFullAgain() {
        budget.charge(100L * MAX_NS);
        assertThat(budget.allowanceNs(WANTED_NS, 2L * MAX_NS - 2)).isZero();
        assertThat(budget.allowanceNs(WANTED_NS, 2L * MAX_NS)).isEqualTo(WANTED_NS);
    }
}
