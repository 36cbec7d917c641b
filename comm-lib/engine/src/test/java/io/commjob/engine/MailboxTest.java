package io.commjob.engine;

import static io.commjob.client.DataType.INT32;
import static io.commjob.client.Op.SUM;
import static io.commjob.engine.harness.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.commjob.channel.CallLog;
import io.commjob.channel.ChannelFiles;
import io.commjob.channel.MailboxLayout;
import io.commjob.client.Buffer;
import io.commjob.client.CommJobException.Reason;
import io.commjob.client.Communicator;
import io.commjob.client.DataType;
import io.commjob.client.Op;
import io.commjob.client.Request;
import io.commjob.client.Session;
import io.commjob.collectives.kernel.ElementType;
import io.commjob.collectives.kernel.Operator;
import io.commjob.engine.api.RecordedCall;
import io.commjob.engine.harness.RawClient;
import io.commjob.engine.harness.TestJob;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * Small collectives that the ranks of a pod finish among themselves. An async call always goes through the engine, which
 * makes it the reference. A blocking call may too, on a busy machine, so the tests repeat it until it has not.
 */
class MailboxTest {
    private static final int RANKS = 3;
    private static final int CAPACITY = 64 << 10;

    /** As upper halves of floats: zeros, infinities, NaNs with payloads, subnormal and huge numbers. */
    private static final int[] SPECIAL_HALVES = {
        0, 0x8000, 0x7F80, 0xFF80, 0x7C00, 0xFC00, 0x7FF0, 0xFFF9, 1, 0x7BFF, 0x7F7F
    };

    private final TestJob job = TestJob.pods(RANKS).start();

    @AfterEach
    void close() {
        job.close();
    }

    @Test
    void everyReductionHasTheEnginesBits() {
        job.run(session -> {
            Communicator world = session.world();
            SplittableRandom random = new SplittableRandom(session.rank());
            for (DataType type : DataType.values()) {
                for (Op op : Op.values()) {
                    // The sidecar makes these, since it widens them.
                    boolean halfAverage = op == Op.AVG && type.bytes() == 2;
                    if (Operator.valueOf(op.name()).appliesTo(ElementType.valueOf(type.name())) && !halfAverage) {
                        long count = type == DataType.FLOAT32 || type == DataType.FLOAT64 ? 600 : 300 / type.bytes();
                        Buffer block = noise(random, type, count);
                        Buffer blocks = noise(random, type, RANKS * count);
                        assertSame(
                                session,
                                type,
                                count,
                                out -> world.allReduce(block, out, op),
                                out -> world.allReduceAsync(block, out, op));
                        assertSame(
                                session,
                                type,
                                count,
                                out -> world.reduce(block, out, op, 1),
                                out -> world.reduceAsync(block, out, op, 1));
                        assertSame(
                                session,
                                type,
                                count,
                                out -> world.reduceScatter(blocks, out, op),
                                out -> world.reduceScatterAsync(blocks, out, op));
                    }
                }
            }
        });
    }

    @Test
    void everyOtherKindMovesTheSameBytes() {
        job.run(session -> {
            Communicator world = session.world();
            SplittableRandom random = new SplittableRandom(session.rank());
            for (long count : new long[] {0, 1, 1000}) {
                Buffer block = noise(random, INT32, count);
                Buffer blocks = noise(random, INT32, RANKS * count);
                boolean isRoot = world.rank() == 2;
                assertSame(
                        session,
                        INT32,
                        count,
                        out -> world.broadcast(isRoot ? block : out, 2),
                        out -> world.broadcastAsync(isRoot ? block : out, 2));
                assertSame(
                        session,
                        INT32,
                        count,
                        out -> world.scatter(blocks, out, 2),
                        out -> world.scatterAsync(blocks, out, 2));
                assertSame(
                        session,
                        INT32,
                        RANKS * count,
                        out -> world.gather(block, out, 2),
                        out -> world.gatherAsync(block, out, 2));
                assertSame(
                        session,
                        INT32,
                        RANKS * count,
                        out -> world.allGather(block, out),
                        out -> world.allGatherAsync(block, out));
                assertSame(
                        session,
                        INT32,
                        RANKS * count,
                        out -> world.allToAll(blocks, out),
                        out -> world.allToAllAsync(blocks, out));
            }
        });
    }

    @Test
    void ranksMayTakeDifferentWaysToEachCall() {
        job.run(session -> {
            Communicator world = session.world();
            SplittableRandom random = new SplittableRandom(session.rank());
            List<Request> pending = new ArrayList<>();
            int[][] values = new int[3000][];
            for (int call = 0; call < values.length; call++) {
                values[call] = new int[] {call};
                switch (random.nextInt(30)) {
                    case 0 -> pending.add(world.allReduceAsync(Buffer.wrap(values[call]), SUM));
                    case 1 -> {
                        // A refused call has no place in the order.
                        assertFails(
                                () -> world.broadcast(Buffer.wrap(new int[1]), RANKS), Reason.INVALID_ARGUMENT, "root");
                        world.allReduce(Buffer.wrap(values[call]), SUM);
                    }
                    default -> world.allReduce(Buffer.wrap(values[call]), SUM);
                }
            }
            Request.awaitAll(pending);
            for (int call = 0; call < values.length; call++) {
                assertThat(values[call]).containsExactly(RANKS * call);
            }
        });
    }

    @Test
    void theEngineCountsTracesAndNumbersTheCalls() {
        AtomicLong calls = new AtomicLong();
        job.run(session -> {
            long made = 0;
            for (; finished(session) < 2 * CallLog.ENTRIES; made++) {
                session.world().allReduce(Buffer.wrap(new int[5]), SUM);
            }
            session.world().barrierAsync().await();
            session.world().broadcast(Buffer.wrap(new int[1]), 0);
            calls.set(made);
        });
        long made = calls.get();
        assertThat(job.engine(0).snapshot().calls())
                .filteredOn(totals -> totals.operation().equals("allreduce"))
                .singleElement()
                .satisfies(totals -> {
                    assertThat(totals.completed()).isEqualTo(RANKS * made);
                    assertThat(totals.bytes()).isEqualTo(RANKS * made * 20);
                    assertThat(totals.buckets().stream()
                                    .mapToLong(Long::longValue)
                                    .sum())
                            .isEqualTo(RANKS * made);
                });
        List<String> expected = Stream.concat(
                        LongStream.rangeClosed(made - 253, made)
                                .mapToObj(number -> "allreduce #" + number + " on world"),
                        Stream.of("barrier #" + (made + 1) + " on world", "broadcast #" + (made + 2) + " on world"))
                .toList();
        assertThat(job.engine(0).recentCalls(1)).map(RecordedCall::name).isEqualTo(expected);
    }

    @Test
    void aMismatchIsAnErrorWithTheCallsNumber() {
        job.run(session -> {
            long made = barriersUntilOneInMailboxes(session);
            int[] values = new int[session.rank() == 2 ? 3 : 2];
            Arrays.fill(values, 7);
            assertFails(
                    () -> session.world().allReduce(Buffer.wrap(values), SUM),
                    Reason.MISMATCH,
                    "collective #" + (made + 1) + " on world",
                    "rank 2 called allreduce(int32[3], sum)");
            assertThat(values).containsOnly(7);
            assertFails(session.world()::barrier, Reason.MISMATCH, "disagree");
        });
    }

    @Test
    void aTimeOutNamesTheMissingRanksLastCall() {
        CountDownLatch timedOut = new CountDownLatch(RANKS - 1);
        job.run(session -> {
            long made = barriersUntilOneInMailboxes(session);
            if (session.rank() == 1) {
                assertThat(timedOut.await(1, TimeUnit.MINUTES)).isTrue();
                return;
            }
            session.world().setTimeout(Duration.ofSeconds(1));
            assertFails(
                    session.world()::barrier,
                    Reason.TIMEOUT,
                    "barrier #" + (made + 1) + " on world",
                    "rank 1",
                    "its last call was barrier #" + made + " on world");
            timedOut.countDown();
        });
    }

    @Test
    void anAbortReachesRanksThatNeverCallTheEngine() {
        job.run(session -> {
            barriersUntilOneInMailboxes(session);
            if (session.rank() == 0) {
                job.engine(0).abort("Stop.");
            }
            long deadlineNs = System.nanoTime() + TimeUnit.MINUTES.toNanos(1);
            assertFails(
                    () -> {
                        while (System.nanoTime() - deadlineNs < 0) {
                            session.world().barrier();
                        }
                    },
                    Reason.ABORTED,
                    "Stop.");
        });
    }

    @Test
    void aClientOfTheFirstVersionClosesThem() throws IOException {
        try (RawClient current = new RawClient(job.directory(0), 0);
                RawClient old = new RawClient(job.directory(0), 1, 1)) {
            current.communicator(0, 1);
            assertThat(read(MailboxLayout.CLOSED_AT)).isZero();
            old.communicator(0, 1);
            assertThat(read(MailboxLayout.CLOSED_AT)).isNotZero();
        }
    }

    @Test
    void theirFilesStayWithinTheBudgetAndEndWithTheirCommunicators() {
        job.run(session -> {
            List<Communicator> many =
                    Stream.generate(session.world()::duplicate).limit(200).toList();
            many.forEach(Communicator::barrier);
            assertThat(files().mapToLong(File::length).sum())
                    .isBetween((RANKS * 512L - 16) * 1024, RANKS * 512L * 1024);
            session.world().barrier();
        });
        await().until(() -> files().findAny().isEmpty());
    }

    private void assertSame(
            Session session, DataType type, long count, Consumer<Buffer> blocking, Function<Buffer, Request> async) {
        byte[] expected = new byte[(int) count * type.bytes()];
        async.apply(Buffer.wrap(expected).as(type)).await();
        for (long before = finished(session); finished(session) == before; ) {
            byte[] actual = new byte[expected.length];
            blocking.accept(Buffer.wrap(actual).as(type));
            assertThat(actual).as("%s", type).isEqualTo(expected);
        }
    }

    private long barriersUntilOneInMailboxes(Session session) {
        long made = 0;
        for (Communicator world = session.world(); finished(session) == 0; made++) {
            world.barrier();
        }
        return made;
    }

    /** How many of the world's calls the rank has finished in the mailboxes. It is the same at all ranks. */
    private long finished(Session session) {
        session.world();
        return read(MailboxLayout.rankAt(session.rank(), CAPACITY) + MailboxLayout.FINISHED_AT);
    }

    private long read(long at) {
        File first = ChannelFiles.mailboxes(ChannelFiles.attempt(job.directory(0), 0), 1)
                .toFile();
        try (RandomAccessFile file = new RandomAccessFile(first, "r")) {
            byte[] word = new byte[Long.BYTES];
            file.seek(at);
            file.readFully(word);
            return ByteBuffer.wrap(word).order(ByteOrder.LITTLE_ENDIAN).getLong();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Stream<File> files() {
        File attempt = ChannelFiles.attempt(job.directory(0), 0).toFile();
        return Arrays.stream(attempt.listFiles((_, name) -> name.startsWith(ChannelFiles.MAILBOXES_PREFIX)));
    }

    /** Random bits; numbers near each other, whose sums round; and special values. */
    private static Buffer noise(SplittableRandom random, DataType type, long count) {
        ByteBuffer bytes = ByteBuffer.allocate((int) count * type.bytes()).order(ByteOrder.LITTLE_ENDIAN);
        random.nextBytes(bytes.array());
        for (int at = 0; at < bytes.limit(); at += type.bytes()) {
            int last = at + type.bytes() - 1;
            if (at / type.bytes() % 3 == 1) {
                bytes.put(last, (byte) 0x40);
            } else if (at / type.bytes() % 3 == 2) {
                Arrays.fill(bytes.array(), at, last + 1, (byte) 0);
                if (type.bytes() > 1) {
                    bytes.putShort(last - 1, (short) SPECIAL_HALVES[random.nextInt(SPECIAL_HALVES.length)]);
                }
            }
        }
        return Buffer.wrap(bytes.array()).as(type);
    }
}
