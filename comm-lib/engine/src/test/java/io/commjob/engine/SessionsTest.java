package io.commjob.engine;

import static io.commjob.client.DataType.INT32;
import static io.commjob.client.Op.SUM;
import static io.commjob.engine.harness.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIndexOutOfBoundsException;
import static org.awaitility.Awaitility.await;

import io.commjob.client.Buffer;
import io.commjob.client.CommJobException.Reason;
import io.commjob.client.Communicator;
import io.commjob.client.Group;
import io.commjob.client.Request;
import io.commjob.client.Session;
import io.commjob.client.TestSessions;
import io.commjob.engine.harness.Footprint;
import io.commjob.engine.harness.TestJob;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SessionsTest {
    @Test
    void theExitOfAnotherPodsRankIsRefusedAndTheEngineGoesOn() {
        try (TestJob pair = TestJob.pods(1, 1).start()) {
            assertThatIndexOutOfBoundsException()
                    .isThrownBy(() -> pair.engine(0).rankExited(1, "exited with code 0"));
            pair.run(session -> session.world().barrier());
        }
    }

    @Test
    void processSetsFollowTheRoster() {
        try (TestJob job = TestJob.pods(1, 2, 2).start();
                Session session = job.open(2)) {
            assertThat(session.processSet("mpi://WORLD").jobRanks()).containsExactly(0, 1, 2, 3, 4);
            assertThat(session.processSet("mpi://SELF").jobRanks()).containsExactly(2);
            assertThat(session.processSet("commjob://pod").jobRanks()).containsExactly(1, 2);
            assertThat(session.processSet("commjob://node").jobRanks()).containsExactly(0, 1, 2);
            Group workers = session.processSet("commjob://role/worker");
            assertThat(workers.jobRanks()).containsExactly(1, 2, 3, 4);
            assertFails(() -> session.processSet("commjob://role/ps"), Reason.INVALID_ARGUMENT, "role/ps", "worker");

            Group node = session.processSet("commjob://node");
            assertThat(workers.union(node).jobRanks()).containsExactly(1, 2, 3, 4, 0);
            assertThat(workers.intersection(node).jobRanks()).containsExactly(1, 2);
            assertThat(workers.difference(node).jobRanks()).containsExactly(3, 4);
            assertThat(workers.include(3, 0).jobRanks()).containsExactly(4, 1);
            assertThat(workers.exclude(3, 0).jobRanks()).containsExactly(2, 3);
            assertFails(() -> workers.include(4), Reason.INVALID_ARGUMENT, "4");
            assertFails(
                    () -> session.communicator(workers.include(0), "x"), Reason.INVALID_ARGUMENT, "not in the group");
        }
    }

    @Test
    void aCommunicatorInvolvesOnlyItsMembers() {
        try (TestJob job = TestJob.pods(2, 1, 2).start();
                Session one = job.open(1);
                Session four = job.open(4)) {
            Group pair = one.processSet("mpi://WORLD").include(4, 1);
            int[] atOne = new int[2];
            Request pending =
                    one.communicator(pair, "pair").allGatherAsync(Buffer.wrap(new int[] {1}), Buffer.wrap(atOne));
            four.communicator(pair, "pair").allGather(Buffer.wrap(new int[] {4}), Buffer.wrap(new int[2]));
            pending.await();
            assertThat(atOne).containsExactly(4, 1);
        }
    }

    @Test
    void splitsAndDuplicatesAreIsolatedAndMoveIndependently() {
        TestJob.pods(2, 3).run(session -> {
            Communicator world = session.world();
            Communicator copy = world.duplicate();
            Communicator half = world.split(session.rank() % 2, -session.rank());
            assertThat(half.group().jobRanks())
                    .isEqualTo(session.rank() % 2 == 0 ? new int[] {4, 2, 0} : new int[] {3, 1});

            world.send(Buffer.wrap(new int[] {1}), session.rank(), 0);
            assertThat(copy.tryProbe(Communicator.ANY_SOURCE, Communicator.ANY_TAG))
                    .isEmpty();
            // The others wait in the world's barrier, and rank 0 comes to it last.
            Request barrier = session.rank() == 0 ? null : world.barrierAsync();
            assertThat(sum(copy, 1)).isEqualTo(5);
            assertThat(sum(half, session.rank())).isEqualTo(session.rank() % 2 == 0 ? 6 : 4);
            (barrier == null ? world.barrierAsync() : barrier).await();
        });
    }

    @Test
    void aWorldThatWasClosedIsMadeAnew() {
        TestJob.pods(1, 1).run(session -> {
            try (Communicator world = session.world()) {
                world.barrier();
            }
            assertThat(sum(session.world(), 1)).isEqualTo(2);
        });
    }

    @Test
    void threadsShareASessionAndHaveTheirOwn() {
        try (TestJob job = TestJob.pods(1, 2).start()) {
            job.run(shared -> {
                try (ExecutorService threads = Executors.newFixedThreadPool(4)) {
                    List<Future<?>> done = new ArrayList<>();
                    for (int thread = 0; thread < 4; thread++) {
                        int number = thread;
                        done.add(threads.submit(() -> {
                            try (Session own = job.open(shared.rank())) {
                                Session session = number < 2 ? shared : own;
                                Communicator all = session.communicator(own.processSet("mpi://WORLD"), "t" + number);
                                for (int i = 0; i < 200; i++) {
                                    assertThat(sum(all, number + i)).isEqualTo(3 * (number + i));
                                }
                            }
                        }));
                    }
                    for (Future<?> thread : done) {
                        thread.get();
                    }
                }
            });
        }
    }

    @Test
    void anInterruptBreaksNothingAndIsKept() {
        try (TestJob job = TestJob.pods(1, 1).start()) {
            job.run(first -> {
                Thread.currentThread().interrupt();
                try (Session second = job.open(first.rank())) {
                    second.allocate(INT32, 10).close();
                    Request never = first.world().receiveAsync(Buffer.wrap(new int[1]), 0, 0);
                    assertThat(never.await(Duration.ofMillis(20))).isFalse();
                    assertThat(never.cancel()).isTrue();
                    assertThat(sum(first.world(), 1)).isEqualTo(2);
                }
                assertThat(Thread.interrupted()).isTrue();
            });
            assertThat(job.events).isEmpty();
        }
    }

    @Test
    void whatBelongsToAClosedSessionSaysSo() {
        try (TestJob job = TestJob.pods(1).start()) {
            Session session = job.open(0);
            Communicator world = session.world();
            Communicator copy = world.duplicate();
            Request receive = world.receiveAsync(session.allocate(INT32, 1), 0, 0);
            copy.close();
            assertFails(copy::barrier, Reason.CLOSED, "communicator has been closed");
            session.close();
            session.close();
            assertFails(world::barrier, Reason.CLOSED, "session has been closed");
            assertFails(() -> session.allocate(INT32, 1), Reason.CLOSED, "session has been closed");
            assertFails(receive::await, Reason.CANCELLED, "cancelled");
            assertThat(job.engine(0).snapshot().ranks().getFirst().arenaBytesUsed())
                    .isZero();
        }
    }

    @Test
    void tenThousandCyclesLeaveMemoryAndDescriptorsFlat() {
        try (TestJob job = TestJob.pods(1, 1).start()) {
            cycle(job, 300);
            Footprint before = Footprint.now();
            cycle(job, 5000);
            await().atMost(Duration.ofSeconds(30)).untilAsserted(() -> {
                Footprint.now().assertNoMoreThan(before);
                assertThat(job.directory(0).resolve("attempt-0").toFile().list())
                        .containsExactlyInAnyOrder("roster", "doorbell", "arena-0");
            });
        }
    }

    @Test
    void aWrongAttachmentNamesItsCause(@TempDir Path empty) {
        assertFails(() -> TestSessions.open(empty, 0, 0), Reason.NO_SIDECAR, "No CommJob sidecar answers");
        try (TestJob job = TestJob.pods(2, 1).start()) {
            assertFails(() -> TestSessions.open(job.directory(0), 0, 2), Reason.INVALID_ARGUMENT, "ranksPerPod");
            assertFails(() -> TestSessions.open(job.directory(0), 3, 0), Reason.ABORTED, "attempt 3");
            List<Session> all =
                    IntStream.range(0, 72).mapToObj(_ -> job.open(2)).toList();
            assertFails(() -> job.open(2), Reason.LIMIT, "72 sessions");
            all.forEach(Session::close);
        }
    }

    /** Each round opens and closes a session at both ranks. */
    private static void cycle(TestJob job, int rounds) {
        for (int round = 0; round < rounds; round++) {
            try (Session zero = job.open(0);
                    Session one = job.open(1)) {
                Request other = one.world().allReduceAsync(Buffer.wrap(new int[] {round}), SUM);
                Buffer buffer = zero.allocate(INT32, 1);
                zero.world().allReduce(buffer, SUM);
                other.await();
                assertThat(buffer.getInt(0)).isEqualTo(round);
            }
        }
    }

    private static int sum(Communicator communicator, int value) {
        int[] values = {value};
        communicator.allReduce(Buffer.wrap(values), SUM);
        return values[0];
    }
}
