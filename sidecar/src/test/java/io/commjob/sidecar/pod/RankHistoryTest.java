package io.commjob.sidecar.pod;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.control.protocol.Message.Fault;
import io.commjob.control.settings.PodShape;
import io.commjob.control.status.Cause;
import io.commjob.sidecar.TestSettings;
import io.commjob.sidecar.launcher.ProcessExit;
import org.junit.jupiter.api.Test;

class RankHistoryTest {
    private long nowNs;
    private final RankHistory history = new RankHistory(
            new LocalPod(TestSettings.of(new PodShape("worker", 1, 2, 4, 4, 8)), TestSettings.IDENTITY), () -> nowNs);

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
        assertThat(history.faultOf(new ProcessExit(1, true, 9, "last"))).isEqualTo(Fault.of(cause));
    }

    @Test
    void aRankIsAVictimOfItsFirstFailedCallOnlyWithinTheCascadeWindow() {
        history.callFailed(5, 2, false, "rank 2 is gone");
        history.callFailed(5, -1, false, "the communicator is poisoned");
        history.sessionLost(5);
        ProcessExit exit = new ProcessExit(1, false, 1, "");
        assertThat(history.faultOf(exit))
                .extracting(Fault::blamedRank, Fault::callError)
                .containsExactly(2, "rank 2 is gone");
        nowNs += RankHistory.CASCADE_WINDOW.toNanos() + 1;
        assertThat(history.faultOf(exit).callError()).isNull();
    }

    @Test
    void aCommandThatStartsItsOwnRanksIsBlamedOnTheRankThatEndedFirst() {
        history.sessionLost(6);
        history.callFailed(4, 6, false, "rank 6 is gone");
        ProcessExit exit = new ProcessExit(ProcessExit.WHOLE_POD, false, 1, "");
        assertThat(history.exited(exit)).containsExactly(4, 5, 6, 7);
        assertThat(history.faultOf(exit).cause().message())
                .isEqualTo("the command of pod p1 (node n1, ranks 4-7) exited with code 1; rank 6 ended first");
        assertThat(history.faultOf(exit).cause().rank()).isEqualTo(6);
    }
}
