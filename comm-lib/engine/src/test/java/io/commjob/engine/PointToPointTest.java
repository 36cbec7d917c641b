package io.commjob.engine;

import static io.commjob.client.Communicator.ANY_SOURCE;
import static io.commjob.client.Communicator.ANY_TAG;
import static io.commjob.client.DataType.INT32;
import static io.commjob.client.DataType.INT8;
import static io.commjob.engine.harness.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.commjob.client.Buffer;
import io.commjob.client.CommJobException.Reason;
import io.commjob.client.Communicator;
import io.commjob.client.Request;
import io.commjob.client.Session;
import io.commjob.client.Status;
import io.commjob.engine.harness.TestJob;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PointToPointTest {
    private static final int[] COUNTS = {0, 1, 7, 16_383, 16_384, 16_385, 65_536, 65_537, 300_007};

    private record Message(int source, int destination, int tag, int count, int stamp) {}

    /** Every rank knows the whole plan, and takes what comes from anyone. */
    @Property(tries = 12, seed = "3", shrinking = ShrinkingMode.OFF)
    void messagesBetweenAPairArriveWholeAndInOrder(@ForAll long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        int[] pods = random.ints(random.nextInt(1, 4), 1, 4).toArray();
        int size = IntStream.of(pods).sum();
        List<Message> plan = IntStream.range(0, 60)
                .mapToObj(stamp -> new Message(
                        random.nextInt(size),
                        random.nextInt(size),
                        random.nextInt(3),
                        COUNTS[random.nextInt(COUNTS.length)],
                        stamp))
                .toList();
        TestJob.pods(pods).seed(seed).arenaBytes(80 << 20).run(session -> {
            Communicator world = session.world();
            SplittableRandom own = new SplittableRandom(seed + session.rank());
            List<Request> sends = new ArrayList<>();
            List<Message> expected = new ArrayList<>();
            for (Message message : plan) {
                if (message.source == session.rank()) {
                    Buffer buffer = buffer(session, message.count, own.nextBoolean());
                    IntStream.range(0, message.count).forEach(i -> buffer.setInt(i, message.stamp + i));
                    sends.add(world.sendAsync(buffer, message.destination, message.tag));
                }
                if (message.destination == session.rank()) {
                    expected.add(message);
                }
            }
            while (!expected.isEmpty()) {
                Message some = expected.get(own.nextInt(expected.size()));
                int source = own.nextBoolean() ? ANY_SOURCE : some.source;
                int tag = own.nextBoolean() ? ANY_TAG : some.tag;
                try (Buffer buffer = buffer(session, 300_008, own.nextBoolean())) {
                    Status status = world.receive(buffer, source, tag);
                    Message oldest = expected.stream()
                            .filter(m -> m.source == status.source() && (tag == ANY_TAG || m.tag == tag))
                            .findFirst()
                            .orElseThrow();
                    expected.remove(oldest);
                    assertThat(source).isIn(ANY_SOURCE, oldest.source);
                    assertThat(status).isEqualTo(new Status(oldest.source, oldest.tag, INT32, oldest.count));
                    assertThat(IntStream.range(0, 300_008)
                                    .filter(i -> buffer.getInt(i) != (i < oldest.count ? oldest.stamp + i : 0)))
                            .isEmpty();
                }
            }
            Request.awaitAll(sends);
            world.barrier();
        });
    }

    @Test
    void aRingOfLargeSendReceivesDoesNotDeadlock() {
        TestJob.pods(2, 1, 1).run(session -> {
            int[] out = new int[500_000];
            int[] in = new int[500_000];
            out[499_999] = session.rank();
            int left = (session.rank() + 3) % 4;
            Status status = session.world()
                    .sendReceive(Buffer.wrap(out), (session.rank() + 1) % 4, 5, Buffer.wrap(in), left, 5);
            assertThat(status).isEqualTo(new Status(left, 5, INT32, 500_000));
            assertThat(in[499_999]).isEqualTo(left);
        });
    }

    @Test
    void aProbeDescribesAMessageAndLeavesIt() {
        try (TestJob job = TestJob.pods(1, 1).start();
                Session zero = job.open(0);
                Session one = job.open(1)) {
            assertThat(one.world().tryProbe(ANY_SOURCE, ANY_TAG)).isEmpty();
            Request probe = one.world().probeAsync(0, 9);
            assertThat(one.world().probeAsync(0, 8).cancel()).isTrue();
            Request send = zero.world().sendAsync(Buffer.wrap(new int[100_000]), 1, 9);
            Status expected = new Status(0, 9, INT32, 100_000);
            assertThat(one.world().probe(ANY_SOURCE, ANY_TAG)).isEqualTo(expected);
            assertThat(probe.status()).isEqualTo(expected);
            assertThat(one.world().tryProbe(0, 9)).contains(expected);
            assertThat(one.world().tryProbe(0, 8)).isEmpty();
            assertThat(send.test()).isFalse();
            assertThat(one.world().receive(Buffer.wrap(new int[100_000]), 0, 9)).isEqualTo(expected);
            send.await();
        }
    }

    @Test
    void onlyAnUnmatchedReceiveIsCancelled() {
        TestJob.pods(1).run(session -> {
            Communicator world = session.world();
            int[] first = {0};
            int[] second = {0};
            Request cancelled = world.receiveAsync(Buffer.wrap(first), 0, 0);
            Request kept = world.receiveAsync(Buffer.wrap(second), 0, 0);
            assertThat(kept.await(Duration.ofMillis(1))).isFalse();
            assertThat(cancelled.cancel()).isTrue();
            assertFails(cancelled::await, Reason.CANCELLED, "cancelled");
            world.send(Buffer.wrap(new int[] {42}), 0, 0);
            assertThat(Request.awaitAny(List.of(kept))).isZero();
            assertThat(kept.cancel()).isFalse();
            assertThat(first).containsExactly(0);
            assertThat(second).containsExactly(42);
        });
    }

    @ParameterizedTest
    @CsvSource({"10,false", "10,true", "200000,false", "200000,true"})
    void aMessageLongerThanItsBufferIsAnErrorAndWritesNothing(int count, boolean arena) {
        try (TestJob job = TestJob.pods(1, 1).start();
                Session zero = job.open(0);
                Session one = job.open(1)) {
            Buffer sent = buffer(zero, count, arena);
            sent.segment().fill((byte) 1);
            Buffer whole = buffer(one, count, arena);
            zero.world().sendAsync(sent, 1, 0);
            assertFails(
                    () -> one.world().receive(whole.slice(0, count - 1), 0, 0),
                    Reason.TRUNCATED,
                    "Rank 0 sent int32[" + count + "]",
                    "rank 1 receives it into int32[" + (count - 1) + "]");
            assertThat(IntStream.range(0, count).filter(i -> whole.getInt(i) != 0))
                    .isEmpty();

            zero.world().sendAsync(sent, 1, 0);
            assertFails(() -> one.world().receive(whole.as(INT8), 0, 0), Reason.MISMATCH, "int32", "int8");
            zero.world().sendAsync(sent, 1, 0);
            assertThat(one.world().receive(whole, 0, 0).count()).isEqualTo(count);
        }
    }

    @Test
    void aFastSenderIsHeldBackByASlowReceiver() {
        int messages = 5000;
        try (TestJob job = TestJob.pods(1, 1).start();
                Session fast = job.open(0);
                Session slow = job.open(1)) {
            Buffer block = fast.allocate(INT8, 60_000);
            List<Request> sends = IntStream.range(0, messages)
                    .mapToObj(tag -> fast.world().sendAsync(block, 1, tag))
                    .toList();
            slow.world().probe(0, messages - 1);
            // All 300 MB have been submitted and announced; what has come is the window of credit, and the offers.
            assertThat(job.engine(1).snapshot().traffic().getFirst().bytesReceived())
                    .isLessThan(2 << 20);
            assertThat(sends.stream().filter(Request::test).count()).isBetween(1L, 20L);

            Buffer target = slow.allocate(INT8, 60_000);
            for (int tag = 0; tag < messages; tag++) {
                assertThat(slow.world().receive(target, 0, ANY_TAG).tag()).isEqualTo(tag);
            }
            Request.awaitAll(sends);
            await("the credit has come back").until(() -> {
                Request eager = fast.world().sendAsync(block, 1, 0);
                boolean ended = eager.await(Duration.ofMillis(500));
                slow.world().receive(target, 0, 0);
                return ended;
            });
        }
    }

    @Test
    void whatARankSentBeforeItExitedIsStillReceived() {
        try (TestJob job = TestJob.pods(1, 1).start();
                Session one = job.open(1)) {
            try (Session zero = job.open(0)) {
                zero.world().send(Buffer.wrap(new int[] {7}), 1, 0);
            }
            job.engine(0).rankExited(0, "exited with code 0");
            int[] value = {0};
            assertFails(
                    () -> one.world().receive(Buffer.wrap(value), 0, 1),
                    Reason.PEER_GONE,
                    "Rank 0 (pod p0, node n0) exited with code 0");
            one.world().receive(Buffer.wrap(value), 0, 0);
            assertThat(value).containsExactly(7);
        }
    }

    private static Buffer buffer(Session session, int count, boolean arena) {
        return arena ? session.allocate(INT32, count) : Buffer.wrap(new int[count]);
    }
}
