package io.commjob.sidecar.pod;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.control.protocol.Message.Fault;
import io.commjob.control.settings.PodIdentity;
import io.commjob.control.settings.PodShape;
import io.commjob.control.status.Cause;
import org.junit.jupiter.api.Test;

class RankLedgerTest {
    private long nowNs;
    private final RankLedger ledger = new RankLedger(
            new PodShape("worker", 1, 2, 4, 4, 8),
            new PodIdentity("p1", "n1", "10.0.0.1", "0123456789abcdef"),
            () -> nowNs);

    @Test
    void aKilledRankIsNamedWithItsSignalAndLastLines() {
        Cause cause = new Cause(
                Cause.Kind.RANK_FAILED,
                "rank 5 (pod p1, node n1) was killed by SIGKILL",
                1,
                "p1",
                5,
                137,
                "SIGKILL",
                "last");
        assertThat(ledger.faultOf(new Exit(1, true, 9, "last"))).isEqualTo(new Fault(cause, null, null));
    }

    @Test
    void aRankIsAVictimOfItsFirstFailedCallButNotForEver() {
        ledger.callFailed(5, 2, "rank 2 is gone");
        ledger.callFailed(5, -1, "the communicator is poisoned");
        ledger.sessionLost(5);
        Exit exit = new Exit(1, false, 1, "");
        assertThat(ledger.faultOf(exit))
                .extracting(Fault::blamedRank, Fault::callError)
                .containsExactly(2, "rank 2 is gone");
        nowNs += RankLedger.AFTERMATH.toNanos() + 1;
        assertThat(ledger.faultOf(exit).callError()).isNull();
    }

    @Test
    void aCommandThatStartsItsOwnRanksIsBlamedOnTheOneThatWentFirst() {
        ledger.sessionLost(6);
        ledger.callFailed(4, 6, "rank 6 is gone");
        Exit exit = new Exit(Exit.WHOLE_POD, false, 1, "");
        assertThat(ledger.exited(exit)).containsExactly(4, 5, 6, 7);
        assertThat(ledger.faultOf(exit).cause().message())
                .isEqualTo("the command of pod p1 (node n1, ranks 4-7) exited with code 1; rank 6 was the first to go");
        assertThat(ledger.faultOf(exit).cause().rank()).isEqualTo(6);
    }
}
