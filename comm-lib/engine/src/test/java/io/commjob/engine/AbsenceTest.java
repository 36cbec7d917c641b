package io.commjob.engine;

import static io.commjob.client.DataType.FLOAT32;
import static io.commjob.client.Op.SUM;
import static io.commjob.engine.harness.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.commjob.client.Buffer;
import io.commjob.client.CommJobException.Reason;
import io.commjob.client.Request;
import io.commjob.client.Session;
import io.commjob.engine.api.EngineSnapshot;
import io.commjob.engine.harness.TestJob;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A call that cannot end says whom it waits for. */
class AbsenceTest {
    private static final Duration SHORT = Duration.ofMillis(300);
    private static final int CULPRIT = 4;

    private final TestJob job = TestJob.pods(2, 1, 2, 1).start();
    private final List<Session> sessions =
            IntStream.range(0, job.size()).mapToObj(job::open).toList();
    private final List<Session> others =
            sessions.stream().filter(session -> session.rank() != CULPRIT).toList();

    @AfterEach
    void end() {
        sessions.forEach(Session::close);
        job.close();
    }

    @Test
    void aLateRankIsShownUntilItArrives() {
        Request.awaitAll(sessions.stream()
                .map(session -> session.world().broadcastAsync(Buffer.wrap(new int[1]), 0))
                .toList());
        List<Request> waiting = allReduce(others, 8);
        await().untilAsserted(() -> {
            List<EngineSnapshot.Rank> ranks = job.engine(2).snapshot().ranks();
            assertThat(ranks.getFirst().currentCall()).isEqualTo("allreduce #2 on world");
            assertThat(ranks.getFirst().waitingFor()).containsExactly(CULPRIT);
            assertThat(ranks.getLast().currentCall()).isEmpty();
            assertThat(ranks.getLast().lastCall()).isEqualTo("broadcast #1 on world");
        });

        allReduce(List.of(sessions.get(CULPRIT)), 8).getFirst().await();
        Request.awaitAll(waiting);
        assertThat(job.engine(2).snapshot().ranks())
                .allMatch(rank -> rank.waitingFor().isEmpty());
        assertThat(job.events).isEmpty();
    }

    @Test
    void aRankThatNeverCallsIsNamedAtEveryRank() {
        others.forEach(session -> session.world().setTimeout(Duration.ofSeconds(2)));
        for (Request request : allReduce(others, 1_000_000)) {
            assertFails(request::await, Reason.TIMEOUT, "allreduce #1 on world timed out", "rank 4 (pod p2, node n1)");
        }
        assertFails(sessions.get(CULPRIT).world()::barrier, Reason.TIMEOUT, "rank 4 (pod p2, node n1)");
        assertThat(job.events).contains("call failed: 0 for 4");
    }

    /** Its pod may start late, and a query round many pods opens a connection at each. */
    @Test
    void aRankIsNamedAlthoughItsPodHearsOfTheCallLate() {
        others.stream()
                .filter(session -> session.rank() != CULPRIT - 1)
                .forEach(session -> session.world().setTimeout(Duration.ofSeconds(4)));
        job.network.block(1, 2);
        List<Request> waiting = allReduce(others, 8);
        await().until(() -> job.engine(1).snapshot().ranks().getFirst().waitedMs() > 1500);
        job.network.unblockAll();
        for (Request request : waiting) {
            assertFails(request::await, Reason.TIMEOUT, "after 4 s waiting for rank 4 (pod p2, node n1)");
        }
    }

    @Test
    void aPodWhereNobodyHasMadeTheCommunicatorStillNamesItsRank() {
        List<Session> early = sessions.subList(0, 5);
        early.forEach(session -> session.world().setTimeout(Duration.ofSeconds(2)));
        for (Request request : allReduce(early, 8)) {
            assertFails(request::await, Reason.TIMEOUT, "rank 5 (pod p3, node n1); it has made no call");
        }
    }

    @Test
    void aRankThatExitsFailsThoseWhoWaitForIt() {
        List<Request> waiting = allReduce(others, 8);
        job.engine(2).rankExited(CULPRIT, "exited with code 0");
        for (Request request : waiting) {
            assertFails(
                    request::await,
                    Reason.PEER_GONE,
                    "Rank 4 (pod p2, node n1) exited with code 0 without calling allreduce #1 on world");
        }
    }

    @Test
    void aRankThatLeavesDuringACallFailsTheOthers() {
        allReduce(List.of(sessions.get(CULPRIT)), 1_000_000);
        sessions.get(CULPRIT).close();
        for (Request request : allReduce(others, 1_000_000)) {
            assertFails(request::await, Reason.PEER_GONE, "Rank 4", "closed its session during its allreduce #1");
        }
    }

    @Test
    void aLargeSendTimesOutNamingItsDestination() {
        Session zero = sessions.getFirst();
        zero.world().setTimeout(SHORT);
        assertFails(
                () -> zero.world().send(zero.allocate(FLOAT32, 1 << 20), CULPRIT, 3),
                Reason.TIMEOUT,
                "send to rank 4 with tag 3 on world timed out after 0.3 s waiting for rank 4 (pod p2, node n1)");
    }

    @Test
    void aReceiveTimesOutNamingItsSource() {
        sessions.getFirst().world().setTimeout(SHORT);
        assertFails(
                () -> sessions.getFirst().world().receive(Buffer.wrap(new int[1]), CULPRIT, 3),
                Reason.TIMEOUT,
                "receive from rank 4 with tag 3 on world timed out after 0.3 s waiting for rank 4 (pod p2, node n1)");
    }

    @Test
    void aBlockedPathTimesOutAndItsBuffersAreKeptUntilTheNetworkLetsGo() {
        Session zero = sessions.get(0);
        Session two = sessions.get(2);
        Buffer target = zero.allocate(FLOAT32, 1 << 20);
        zero.world().setTimeout(SHORT);
        two.world().sendAsync(two.allocate(FLOAT32, 1 << 20), 0, 0);
        await().until(() -> zero.world().tryProbe(2, 0).isPresent());
        job.network.block(1, 0);
        assertFails(
                () -> zero.world().receive(target, 2, 0),
                Reason.TIMEOUT,
                "waiting for data of rank 2 (pod p1, node n0); the path between them may be blocked");

        var self = zero.communicator(zero.processSet("mpi://SELF"), "self");
        assertFails(() -> self.allReduce(target, SUM), Reason.INVALID_ARGUMENT, "the network may still touch it");
        target.close();
        assertThat(arenaUsedAtZero()).isEqualTo(4 << 20);
        job.network.unblockAll();
        await().until(() -> arenaUsedAtZero() == 0);
    }

    @Test
    void anAbortKeepsItsFirstCauseAlsoAfterTheEngineHasGone() {
        Request waiting = allReduce(sessions.subList(0, 1), 8).getFirst();
        job.engine(0).abort("Rank 9 was killed.");
        job.engine(0).abort("Something later.");
        assertFails(waiting::await, Reason.ABORTED, "Rank 9 was killed.");
        job.engine(0).close();
        assertFails(sessions.get(0).world()::barrier, Reason.ABORTED, "Rank 9 was killed.");
    }

    private long arenaUsedAtZero() {
        return job.engine(0).snapshot().ranks().getFirst().arenaBytesUsed();
    }

    private static List<Request> allReduce(List<Session> callers, int count) {
        return callers.stream()
                .map(session -> session.world().allReduceAsync(session.allocate(FLOAT32, count), SUM))
                .toList();
    }
}
