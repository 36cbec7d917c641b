package io.commjob.engine;

import static io.commjob.client.DataType.FLOAT32;
import static io.commjob.client.DataType.INT32;
import static io.commjob.client.DataType.INT64;
import static io.commjob.client.DataType.INT8;
import static io.commjob.client.Op.SUM;
import static io.commjob.engine.harness.Failures.assertFails;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.commjob.channel.ChannelFiles;
import io.commjob.client.Buffer;
import io.commjob.client.CommJobException.Reason;
import io.commjob.client.Communicator;
import io.commjob.client.Op;
import io.commjob.client.Request;
import io.commjob.client.Session;
import io.commjob.engine.harness.TestJob;
import java.io.BufferedReader;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every kind of memory works in every call, and memory that is misused is refused. */
class BuffersTest {
    @ParameterizedTest
    @ValueSource(ints = {0, 1, 1000, 16_384, 16_385, 700_001})
    void sumsInEveryKindOfMemory(int count) {
        TestJob.pods(2, 1, 2).run(session -> {
            try (Arena arena = Arena.ofConfined()) {
                for (Buffer buffer : List.of(
                        session.allocate(INT32, count),
                        session.allocate(INT32, count + 3).slice(3, count),
                        Buffer.wrap(new int[count]),
                        Buffer.wrap(ByteBuffer.allocateDirect(4 * count).order(ByteOrder.nativeOrder()), INT32),
                        Buffer.wrap(arena.allocate(4L * count + 1).asSlice(1), INT32))) {
                    for (int i = 0; i < count; i++) {
                        buffer.setInt(i, i + session.rank());
                    }
                    session.world().allReduce(buffer, SUM);
                    assertThat(IntStream.range(0, count).filter(i -> buffer.getInt(i) != 5 * i + 10))
                            .isEmpty();
                }
            }
        });
    }

    @Test
    void movesMoreThanTwoGibibytesThroughASmallArena() {
        long bytes = (2L << 30) + 12_345;
        long stride = 65_521;
        TestJob.pods(2).arenaBytes(1 << 20).run(session -> {
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment memory = arena.allocate(bytes);
                for (long at = bytes - 1; at >= 0 && session.rank() == 0; at -= stride) {
                    memory.set(JAVA_BYTE, at, (byte) (at | 1));
                }
                if (session.rank() == 0) {
                    session.world().send(Buffer.wrap(memory, INT8), 1, 0);
                } else {
                    assertThat(session.world()
                                    .receive(Buffer.wrap(memory, INT8), 0, 0)
                                    .count())
                            .isEqualTo(bytes);
                }
                for (long at = bytes - 1; at >= 0; at -= stride) {
                    assertThat(memory.get(JAVA_BYTE, at)).isEqualTo((byte) (at | 1));
                }
            }
        });
    }

    @Test
    void manyStreamedCallsShareTheStagingSpace() {
        int calls = 24;
        TestJob.pods(1, 2).run(session -> {
            List<Communicator> communicators = IntStream.range(0, calls)
                    .mapToObj(i -> session.communicator(session.processSet("mpi://WORLD"), "c" + i))
                    .toList();
            long[][] arrays = new long[calls][200_000];
            List<Request> requests = new ArrayList<>();
            for (int i = 0; i < calls; i++) {
                // Each rank starts them in another order, so none may hold what another needs.
                int call = (i * 5 + session.rank() * 7) % calls;
                arrays[call][199_999] = call;
                requests.add(communicators.get(call).allReduceAsync(Buffer.wrap(arrays[call]), SUM));
            }
            Request.awaitAll(requests);
            for (int call = 0; call < calls; call++) {
                assertThat(arrays[call][199_999]).isEqualTo(3L * call);
            }
        });
    }

    @Test
    void anAsyncCallOnOrdinaryMemoryEndsThoughNobodyWaits() {
        TestJob.pods(1, 1).run(session -> {
            float[] values = new float[3_000_000];
            values[2_999_999] = 1;
            session.world().allReduceAsync(Buffer.wrap(values), SUM).future().get(2, TimeUnit.MINUTES);
            assertThat(values[2_999_999]).isEqualTo(2);
        });
    }

    @Test
    void confinedMemoryMovesWhileItsThreadWaits() {
        TestJob.pods(1, 1).run(session -> {
            try (Arena arena = Arena.ofConfined()) {
                Buffer small = Buffer.wrap(arena.allocate(8), INT64);
                Buffer large = Buffer.wrap(arena.allocate(4 << 20), INT64);
                small.setLong(0, 2);
                large.setLong(500_000, 3);
                Communicator world = session.world();
                Request.awaitAll(List.of(world.allReduceAsync(small, SUM), world.allReduceAsync(large, SUM)));
                assertThat(small.getLong(0)).isEqualTo(4);
                assertThat(large.getLong(500_000)).isEqualTo(6);
            }
        });
    }

    @Test
    void aFullArenaSaysWhatToRaise() {
        TestJob.pods(1).arenaBytes(1 << 20).run(session -> {
            Buffer most = session.allocate(INT8, 1_000_000);
            assertFails(() -> session.allocate(INT8, 100_000), Reason.OUT_OF_MEMORY, "100000 bytes", "sharedMemory");
            assertFails(() -> session.allocate(INT8, Long.MAX_VALUE), Reason.OUT_OF_MEMORY, "sharedMemory");
            most.segment().fill((byte) 7);
            most.close();
            assertThat(session.allocate(INT8, 1 << 20).segment().toArray(JAVA_BYTE))
                    .containsOnly(0);
        });
    }

    @Test
    void misuseIsRefusedAndTheSidecarServesOn() {
        TestJob.pods(1, 1).run(session -> {
            Communicator world = session.world();
            Buffer closed = session.allocate(FLOAT32, 8);
            closed.close();
            assertFails(() -> world.allReduce(closed, SUM), Reason.CLOSED, "has been closed");
            assertThatThrownBy(() -> closed.getFloat(0)).isInstanceOf(IllegalStateException.class);

            for (Buffer buffer : List.of(session.allocate(FLOAT32, 8), Buffer.wrap(new float[8]))) {
                assertFails(
                        () -> world.allReduce(buffer.slice(0, 4), buffer.slice(2, 4), SUM),
                        Reason.INVALID_ARGUMENT,
                        "overlap");
                assertFails(
                        () -> world.allGather(buffer.slice(0, 2), buffer.slice(2, 6)),
                        Reason.INVALID_ARGUMENT,
                        "2 times as long");
                assertFails(() -> world.allReduce(buffer, Op.XOR), Reason.INVALID_ARGUMENT, "xor", "float32");
                assertFails(() -> world.broadcast(buffer, 2), Reason.INVALID_ARGUMENT, "root 2 is out of range");
                assertFails(() -> world.send(buffer, -1, 0), Reason.INVALID_ARGUMENT, "destination -1");
                assertFails(() -> world.receive(buffer, 9, 0), Reason.INVALID_ARGUMENT, "source 9");
            }
            Buffer readOnly = Buffer.wrap(MemorySegment.ofArray(new float[2]).asReadOnly(), FLOAT32);
            assertFails(() -> world.allReduce(readOnly, SUM), Reason.INVALID_ARGUMENT, "read-only");

            int[] one = {1};
            world.allReduce(Buffer.wrap(one), SUM);
            assertThat(one).containsExactly(2);
        });
    }

    @Test
    void aSmallArenaTakesPagesOnlyAsItIsLeasedAndALargeOneTakesMostAtTheStart() throws Exception {
        long staging = ChannelFiles.STAGING_BYTES >> 20;
        try (TestJob job = TestJob.pods(1).arenaBytes(256 << 20).start();
                Session session = job.open(0)) {
            assertThat(reservedMib(job)).isEqualTo(staging);
            session.allocate(INT8, 8 << 20).close();
            session.allocate(INT8, 2 << 20).close();
            assertThat(reservedMib(job)).isEqualTo(staging + 8);
        }
        try (TestJob job = TestJob.pods(1).arenaBytes(272 << 20).start()) {
            assertThat(reservedMib(job)).isEqualTo(staging + 16);
        }
    }

    @Test
    void arenasThatTheVolumeCouldNotHoldAreRefusedAtTheStart() {
        assertThatThrownBy(() -> TestJob.pods(1).arenaBytes(1L << 46).start().close())
                .hasMessageContainingAll("Cannot set up 1 arenas", "no space is left there");
    }

    private static long reservedMib(TestJob job) throws Exception {
        Path arena = ChannelFiles.arena(ChannelFiles.attempt(job.directory(0), 0), 0);
        try (BufferedReader blocks = new ProcessBuilder("stat", "--format=%b", arena.toString())
                .start()
                .inputReader()) {
            return (Long.parseLong(blocks.readLine()) * 512) >> 20;
        }
    }

    @Test
    void memoryOfABufferClosedDuringItsCallIsNotLeasedAgainUntilTheCallEnds() {
        try (TestJob job = TestJob.pods(1, 1).arenaBytes(1 << 20).start();
                Session receiver = job.open(0);
                Session sender = job.open(1)) {
            Buffer target = receiver.allocate(INT8, 1 << 20);
            Request receive = receiver.world().receiveAsync(target, 1, 0);
            target.close();
            assertFails(() -> receiver.allocate(INT8, 1 << 20), Reason.OUT_OF_MEMORY, "no room");
            sender.world().send(sender.allocate(INT8, 1 << 20), 0, 0);
            receive.await();
            assertThat(receiver.allocate(INT8, 1 << 20).count()).isEqualTo(1 << 20);
        }
    }

    @Test
    void ordinaryMemoryFreedDuringItsCallFailsBothEnds() {
        try (TestJob job = TestJob.pods(1, 1).start();
                Session receiver = job.open(0);
                Session sender = job.open(1)) {
            Request send;
            try (Arena arena = Arena.ofShared()) {
                send = sender.world().sendAsync(Buffer.wrap(arena.allocate(1 << 20), INT8), 0, 0);
            }
            assertFails(
                    () -> receiver.world().receive(Buffer.wrap(new byte[1 << 20]), 1, 0),
                    Reason.CLOSED,
                    "A buffer of rank 1 was closed");
            assertFails(send::await, Reason.CLOSED, "A buffer of rank 1 was closed");
        }
    }
}
