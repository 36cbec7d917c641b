package io.commjob.engine;

import static io.commjob.client.Communicator.ANY_SOURCE;
import static io.commjob.client.DataType.INT32;
import static io.commjob.client.DataType.INT8;
import static io.commjob.engine.harness.Failures.assertFails;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.commjob.client.Batch;
import io.commjob.client.Buffer;
import io.commjob.client.CommJobException.Reason;
import io.commjob.client.Communicator;
import io.commjob.client.Region;
import io.commjob.client.RemoteRegion;
import io.commjob.client.Request;
import io.commjob.client.Session;
import io.commjob.client.Status;
import io.commjob.engine.harness.TestJob;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Rank 0 owns the region and makes no call for it. Rank 1 shares its pod, and rank 2 does not. */
class OneSidedTest {
    private static final int COUNT = 3_000_000;
    private static final int[] PIECE_COUNTS = {0, 1, 5, 900, 8191, 8192, 16_385, 262_144, 262_145, 600_011};

    private final TestJob job = TestJob.pods(2, 1).arenaBytes(32 << 20).start();
    private final List<Session> sessions =
            IntStream.range(0, 3).mapToObj(job::open).toList();
    private final Communicator owner = sessions.getFirst().world();
    private final Communicator far = sessions.getLast().world();
    private final Buffer exposed = sessions.getFirst().allocate(INT32, COUNT);
    private final Region region = owner.expose(exposed);

    @AfterEach
    void end() {
        sessions.forEach(Session::close);
        job.close();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2})
    void randomBatchesMoveExactlyTheirPieces(int rank) {
        SplittableRandom random = new SplittableRandom(rank);
        Session session = sessions.get(rank);
        RemoteRegion remote = session.world().attach(region.handle());
        assertThat(List.of(remote.owner(), remote.type(), remote.count())).containsExactly(0, INT32, (long) COUNT);
        int[] model = new int[COUNT];
        for (int round = 0; round < 12; round++) {
            int kinds = 1 + random.nextInt(PIECE_COUNTS.length);
            long[] counts = random.ints(kinds > 6 ? 4 : 300, 0, kinds)
                    .mapToLong(kind -> PIECE_COUNTS[kind])
                    .toArray();
            long[] here = scatter(counts, random);
            long[] there = scatter(counts, random);
            int[] own = random.ints(COUNT).toArray();
            boolean put = round % 3 != 2;
            try (Buffer buffer = random.nextBoolean() ? session.allocate(INT32, COUNT) : Buffer.wrap(new int[COUNT])) {
                buffer.segment().copyFrom(Buffer.wrap(own).segment());
                Batch batch = Batch.of(here, there, counts);
                (put ? remote.putAsync(buffer, batch) : remote.getAsync(buffer, batch)).await();
                for (int piece = 0; piece < counts.length; piece++) {
                    if (put) {
                        System.arraycopy(own, (int) here[piece], model, (int) there[piece], (int) counts[piece]);
                    } else {
                        System.arraycopy(model, (int) there[piece], own, (int) here[piece], (int) counts[piece]);
                    }
                }
                assertThat(Arrays.mismatch(buffer.segment().toArray(JAVA_INT), own))
                        .isEqualTo(-1);
                assertThat(Arrays.mismatch(exposed.segment().toArray(JAVA_INT), model))
                        .isEqualTo(-1);
            }
        }
    }

    @Test
    void aFlushWaitsForAllThatCameBefore() {
        RemoteRegion remote = far.attach(region.handle());
        for (int i = 0; i < 500; i++) {
            remote.putAsync(Buffer.wrap(new int[] {i, -i}), 2L * i);
        }
        remote.flush();
        int[] back = new int[1000];
        remote.get(Buffer.wrap(back), 0);
        assertThat(back).isEqualTo(exposed.slice(0, 1000).segment().toArray(JAVA_INT));
        assertThat(IntStream.range(0, 500)).allMatch(i -> back[2 * i] == i && back[2 * i + 1] == -i);
    }

    @Test
    void aNotificationComesBehindAllEarlierData() {
        RemoteRegion remote = far.attach(region.handle());
        int[] large = new int[COUNT - 1];
        Arrays.fill(large, 7);
        remote.putAsync(Buffer.wrap(large), 1);
        remote.putAsync(Buffer.wrap(new int[] {9}), Batch.of(0, 0, 1).notifying(4));
        assertThat(owner.receive(Buffer.wrap(new float[0]), ANY_SOURCE, 4)).isEqualTo(new Status(2, 4, INT8, 0));
        assertThat(exposed.getInt(0)).isEqualTo(9);
        assertThat(IntStream.range(1, COUNT).filter(i -> exposed.getInt(i) != 7))
                .isEmpty();
    }

    @Test
    void notificationsThatNobodyTakesHoldTheirSenderBackAndNoneIsLost() {
        RemoteRegion remote = far.attach(region.handle());
        Batch nothing = Batch.of(0, 0, 0);
        Buffer empty = Buffer.wrap(new int[0]);
        List<Request> puts = IntStream.range(0, 4500)
                .mapToObj(tag -> remote.putAsync(empty, nothing.notifying(tag)))
                .toList();
        owner.probe(2, 4499);
        assertThat(puts.getLast().test()).isFalse();
        for (int tag = 0; tag < 4500; tag++) {
            assertThat(owner.receive(empty, 2, Communicator.ANY_TAG).tag()).isEqualTo(tag);
        }
        Request.awaitAll(puts);
    }

    @Test
    void whatIsOutOfRangeIsAnErrorAndNeverAWrite() {
        RemoteRegion remote = far.attach(owner.expose(exposed.slice(10, 10)).handle());
        Buffer ones = Buffer.wrap(new int[] {1, 1});
        for (long offset : new long[] {-1, 9, 10, Long.MAX_VALUE, Long.MIN_VALUE, 1L << 62}) {
            assertFails(() -> remote.put(ones, offset), Reason.INVALID_ARGUMENT, "outside the region of 10");
        }
        assertFails(
                () -> remote.put(ones, Batch.of(new long[] {0, 1}, new long[] {0, 2}, new long[] {1, 2})),
                Reason.INVALID_ARGUMENT,
                "outside the buffer of 2");
        assertFails(() -> remote.put(Buffer.wrap(new float[1]), 0), Reason.INVALID_ARGUMENT, "float32", "int32");
        remote.flush();
        remote.putAsync(ones, 9);
        assertFails(remote::flush, Reason.INVALID_ARGUMENT, "outside the region");
        remote.close();
        assertFails(() -> remote.put(ones, 0), Reason.CLOSED, "remote region has been closed");
        assertFails(() -> owner.expose(ones), Reason.INVALID_ARGUMENT, "allocate it from the session");
        assertFails(
                () -> owner.attach(region.handle()).put(exposed.slice(0, 8), 4), Reason.INVALID_ARGUMENT, "overlap");
        assertThat(exposed.slice(0, 30).segment().toArray(JAVA_BYTE)).containsOnly(0);
    }

    @Test
    void aStaleHandleOpensNothing() {
        long handle = region.handle();
        Communicator other = sessions.getLast().communicator(far.group(), "other");
        assertFails(() -> other.attach(handle), Reason.CLOSED, "names no region on other");
        for (long forged : new long[] {0, -1, handle + 1, handle ^ 1L << 40}) {
            assertFails(() -> far.attach(forged), Reason.CLOSED, "names no region on world");
        }
        RemoteRegion remote = far.attach(handle);
        region.close();
        assertFails(() -> far.attach(handle), Reason.CLOSED, "it has been revoked");
        assertFails(
                () -> remote.put(Buffer.wrap(new int[] {1}), 0), Reason.CLOSED, "region of rank 0 has been revoked");
        assertThat(exposed.getInt(0)).isZero();
    }

    @Test
    void aRevokeEndsOnlyAfterTheAttachedRanksTransfers() {
        RemoteRegion remote = far.attach(region.handle());
        Buffer source = sessions.getLast().allocate(INT32, COUNT);
        source.setInt(COUNT - 1, 5);
        job.network.block(1, 0);
        Request put = remote.putAsync(source, 0);
        await().until(() -> currentCall(1).equals("put to rank 0 on world"));
        CompletableFuture<Void> revoke = CompletableFuture.runAsync(region::close);
        await().until(() -> currentCall(0).equals("revoke on world"));
        assertThat(revoke).isNotDone();
        job.network.unblockAll();
        revoke.join();
        assertThat(exposed.getInt(COUNT - 1)).isEqualTo(5);
        put.await();
    }

    @Test
    void aRevokeThatCannotReachAnAttachedRankNamesIt() {
        far.attach(region.handle());
        job.network.block(1, 0);
        owner.setTimeout(Duration.ofMillis(200));
        assertFails(region::close, Reason.TIMEOUT, "revoke on world timed out", "transfers of rank 2 (pod p1");
    }

    @Test
    void anAttachOnABlockedPathTimesOut() {
        job.network.block(0, 1);
        far.setTimeout(Duration.ofMillis(200));
        assertFails(() -> far.attach(region.handle()), Reason.TIMEOUT, "waiting for the sidecar of rank 0 (pod p0");
    }

    @Test
    void aRankThatLeavesDuringAPutFailsTheCommunicator() {
        RemoteRegion remote = far.attach(region.handle());
        job.network.block(0, 1);
        remote.putAsync(sessions.getLast().allocate(INT32, 1), 0);
        sessions.getLast().close();
        assertFails(owner::barrier, Reason.PEER_GONE, "Rank 2", "during its put to rank 0 on world");
    }

    @Test
    void aPutOnABlockedPathTimesOut() {
        RemoteRegion remote = far.attach(region.handle());
        job.network.block(0, 1);
        far.setTimeout(Duration.ofMillis(200));
        assertFails(() -> remote.put(Buffer.wrap(new int[1]), 0), Reason.TIMEOUT, "put to rank 0 on world timed out");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void closingTheBufferOrTheSessionRevokesAndFreesTheMemory(boolean session) {
        RemoteRegion remote = far.attach(region.handle());
        if (session) {
            sessions.getFirst().close();
        } else {
            exposed.close();
        }
        await().until(() -> job.engine(0).snapshot().ranks().getFirst().arenaBytesUsed() == 0);
        assertFails(() -> remote.get(Buffer.wrap(new int[1]), 0), Reason.CLOSED, "has been revoked");
    }

    @Test
    void anAttachedRankThatHasLeftDoesNotDelayARevoke() {
        far.attach(region.handle()).put(Buffer.wrap(new int[] {3}), 0);
        sessions.getLast().close();
        region.close();
        assertThat(exposed.getInt(0)).isEqualTo(3);
    }

    private String currentCall(int pod) {
        return job.engine(pod).snapshot().ranks().getFirst().currentCall();
    }

    /** Offsets for pieces that do not overlap, some with gaps between them, from a random piece on. */
    private static long[] scatter(long[] counts, SplittableRandom random) {
        long[] offsets = new long[counts.length];
        int first = random.nextInt(counts.length);
        long end = 0;
        for (int i = 0; i < counts.length; i++) {
            int piece = (first + i) % counts.length;
            offsets[piece] = end + random.nextInt(2) * 13L;
            end = offsets[piece] + counts[piece];
        }
        return offsets;
    }
}
