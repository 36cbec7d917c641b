package io.commjob.sidecar.coordinator;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.control.status.AttemptStatus.Stall;
import io.commjob.control.status.JobReport.Pod;
import io.commjob.control.status.JobReport.Rank;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WaitGraphTest {
    private static final String CALL = "allreduce #4182 on world";
    private static final Duration MINUTE = Duration.ofMinutes(1);

    @Test
    void waitsAreFollowedRoundARingToTheRankThatHasNotCalled() {
        WaitGraph graph = graph(waiting(0, CALL, 1), waiting(1, CALL, 2), computing(2));
        assertThat(stall(graph))
                .isEqualTo(new Stall(
                        CALL + " has waited 60 s for rank 2 (pod p2, node n2); its last call was broadcast #4181",
                        List.of(2)));
        assertThat(graph.blockerOf(1)).isEqualTo(2);
        assertThat(graph.longestWait(MINUTE.plusSeconds(1))).isEmpty();
    }

    @Test
    void severalCulpritsAreAllNamed() {
        Rank absent = new Rank(1, false, "", "", false, 0, List.of(), "", 0, List.of(), null, null, null);
        Stall stall = stall(graph(waiting(0, CALL, 1, 2, 3), absent, computing(2), computing(3)));
        assertThat(stall.message())
                .endsWith(
                        "for rank 1 (pod p1, node n1) and for ranks 2 and 3; of rank 1, its process has not opened a session");
        assertThat(stall.ranks()).containsExactly(1, 2, 3);
    }

    @Test
    void aDeadlockIsShownAsItsCycleWithoutTheRanksThatMerelyWaitForIt() {
        Stall stall = stall(
                graph(waiting(0, "receive from 1", 1), waiting(1, "receive from 2", 2), waiting(2, "send to 1", 1)));
        assertThat(stall.message())
                .endsWith("wait for each other: rank 1 (receive from 2) -> rank 2 (send to 1) -> rank 1");
        assertThat(stall.ranks()).containsExactly(1, 2);
    }

    @ParameterizedTest
    @CsvSource({"60000,999,false", "60000,1000,true", "400,199,false", "400,200,true"})
    void aCycleStandsOnlyIfNoneOfItsRanksHasJustMoved(long thresholdMs, long waitedMs, boolean stands) {
        Rank receiver = new Rank(
                1, true, "", "receive from 0", false, waitedMs, List.of(0), "", 0, List.of(), null, null, null);
        Stall stall = graph(waiting(0, CALL, 1), receiver)
                .longestWait(Duration.ofMillis(thresholdMs))
                .orElseThrow()
                .stall();
        assertThat(stall.message())
                .endsWith(
                        stands
                                ? "-> rank 1 (receive from 0) -> rank 0"
                                : "for rank 1 (pod p1, node n1); it is making progress, and is now in receive from 0");
        assertThat(stall.ranks()).isEqualTo(stands ? List.of(0, 1) : List.of(1));
    }

    @Test
    void whenAllHaveCalledBothEndsOfThePathAreNamed() {
        assertThat(stall(graph(waiting(0, CALL, 1), waiting(1, CALL, 0))).message())
                .endsWith("no data moves between pod p0 (node n0) and pod p1 (node n1)");
    }

    @Test
    void aCollectiveIsKnownByItsFlagAndNotByItsName() {
        String call = "receive on group #2";
        assertThat(stall(graph(waiting(0, call, 1), waiting(1, call, 0))).message())
                .contains("wait for each other");
    }

    @Test
    void aWaitForAnyRankBlamesNoOther() {
        assertThat(stall(graph(waiting(0, "receive"), computing(1))))
                .isEqualTo(new Stall("receive has waited 60 s for a message from any rank", List.of(0)));
    }

    private static Stall stall(WaitGraph graph) {
        return graph.longestWait(MINUTE).orElseThrow().stall();
    }

    private static WaitGraph graph(Rank... ranks) {
        return new WaitGraph(Stream.of(ranks)
                .map(rank -> new Pod(rank.rank(), "p" + rank.rank(), "n" + rank.rank(), List.of(), List.of(rank)))
                .toList());
    }

    private static Rank waiting(int rank, String call, Integer... needed) {
        return new Rank(
                rank,
                true,
                "",
                call,
                call.equals(CALL),
                60_500 - rank,
                List.of(needed),
                call,
                0,
                List.of(),
                null,
                null,
                null);
    }

    private static Rank computing(int rank) {
        return new Rank(rank, true, "", "", false, 0, List.of(), "broadcast #4181", 0, List.of(), null, null, null);
    }
}
