package io.commjob.sidecar.coordinator;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.control.protocol.Message.ReportReply;
import io.commjob.control.protocol.RankGroups;
import io.commjob.control.protocol.RankGroups.Collective;
import io.commjob.control.protocol.RankGroups.Pending;
import io.commjob.control.status.AttemptStatus.Stall;
import io.commjob.control.status.JobReport.Pod;
import io.commjob.control.status.JobReport.Rank;
import io.commjob.control.status.JobReport.Recorded;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/** From the ranks' records to the report. Each rank has a pod of its own, and all are in one group. */
class GroupWaitsTest {
    private static final long GROUP = 9;
    private static final Collective SUM = new Collective(5, "Sum", 400, -1);

    /** A rank that has entered so many collectives, or has no record if that is negative. */
    private record State(
            long entered, String operation, @Nullable Pending pending, List<Integer> peers) {
        static final State NO_RECORD = new State(-1, "", null, List.of());

        static State in(Collective call) {
            return new State(call.sequence(), call.operation(), new Pending(GROUP, call), List.of());
        }

        static State computing(long entered) {
            return new State(entered, "", null, List.of());
        }

        static State receiving(long entered, int source) {
            return new State(entered, "Receive", null, List.of(source));
        }
    }

    @Test
    void aCollectiveWaitsForThoseWhoHaveNotEnteredItAndNotForThoseWhoHaveLeft() {
        Stall stall = stall(State.in(SUM), State.computing(5), State.computing(4));

        assertThat(stall.ranks()).containsExactly(2);
    }

    @Test
    void aRankThatHasLeftIsNamedIfNobodyIsMissing() {
        assertThat(stall(State.in(SUM), State.in(SUM), State.computing(6)).ranks())
                .containsExactly(2);
    }

    @Test
    void aMemberWithoutARecordIsNamed() {
        Stall stall = stall(State.in(SUM), State.NO_RECORD, State.in(SUM));

        assertThat(stall.message())
                .endsWith("its process has not initialized the library, or does not record its calls");
        assertThat(stall.ranks()).containsExactly(1);
    }

    @Test
    void theRankWhoseCallDiffersFromMostIsNamedEvenIfItHasWaitedLongest() {
        Stall bySize = stall(State.in(new Collective(5, "Sum", 800, -1)), State.in(SUM), State.in(SUM));
        assertThat(bySize.message()).endsWith("its process is in Sum with 800 bytes instead of 400");
        assertThat(bySize.ranks()).containsExactly(0);

        State usual = State.in(new Collective(5, "Broadcast", 4, 0));
        Stall byRoot = stall(usual, usual, State.in(new Collective(5, "Broadcast", 4, 2)));
        assertThat(byRoot.message()).endsWith("its process is in Broadcast with root 2 instead of 0");
    }

    @Test
    void withNoMajorityBothCallsAreShown() {
        Stall stall = stall(State.in(SUM), State.in(new Collective(5, "Barrier", 0, -1)));

        assertThat(stall.message())
                .endsWith("rank 0 waits in Sum for rank 1, which is in Barrier and waits for rank 0");
    }

    @Test
    void aCycleStartsWithTheCallThatNamesItsPeer() {
        Stall stall = stall(State.in(SUM), State.in(SUM), State.receiving(4, 1));

        assertThat(stall.message())
                .endsWith("rank 2 waits in Receive for rank 1, which is in Sum and waits for rank 2");
        assertThat(stall.ranks()).containsExactly(1, 2);
    }

    @Test
    void aRankMayWaitForItself() {
        assertThat(stall(State.receiving(0, 0), State.computing(0)).message())
                .endsWith("rank 0 waits in Receive for rank 0");
    }

    @Test
    void ranksInTheSameCallAreNoDeadlock() {
        assertThat(stall(State.in(SUM), State.in(SUM)).message())
                .endsWith("although every rank that it needs is in the same call");
    }

    @Test
    void aWaitForAnyRankFindsTheOneThatRunsAmongAThousand() {
        State waiting = new State(0, "Receive", new Pending(GROUP, null), List.of());
        State[] states = IntStream.range(0, 1000)
                .mapToObj(rank -> rank == 987 ? State.computing(0) : waiting)
                .toArray(State[]::new);

        assertThat(stall(states).ranks()).containsExactly(987);
    }

    private static Stall stall(State... states) {
        List<ReportReply> replies = IntStream.range(0, states.length)
                .mapToObj(rank -> reply(rank, states[rank], states.length))
                .toList();
        return new WaitGraph(GroupWaits.resolve(replies))
                .longestWait(Duration.ofSeconds(10))
                .orElseThrow()
                .stall();
    }

    private static ReportReply reply(int number, State state, int size) {
        boolean recorded = state.entered() >= 0;
        Rank rank = new Rank(
                number,
                recorded,
                "",
                state.operation(),
                state.pending() != null && state.pending().collective() != null,
                60_000 - number,
                state.peers(),
                "Init",
                0,
                List.of(),
                recorded ? new Recorded(state.operation(), null) : null,
                null,
                null);
        RankGroups groups =
                new RankGroups(number, List.of(new RankGroups.Group(GROUP, size, state.entered())), state.pending());
        Pod pod = new Pod(number, "p" + number, "n", List.of(), List.of(rank));
        return new ReportReply(1, pod, recorded ? List.of(groups) : null);
    }
}
