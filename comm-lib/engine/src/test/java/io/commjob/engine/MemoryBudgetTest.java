package io.commjob.engine;

import static io.commjob.client.DataType.INT32;
import static io.commjob.client.Op.SUM;
import static io.commjob.engine.harness.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.client.Buffer;
import io.commjob.client.CommJobException.Reason;
import io.commjob.client.Communicator;
import io.commjob.client.Group;
import io.commjob.client.Region;
import io.commjob.client.RemoteRegion;
import io.commjob.client.Request;
import io.commjob.client.Session;
import io.commjob.engine.api.MemoryBudget;
import io.commjob.engine.harness.TestJob;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** More calls at once than the engine has memory for. A call that never got its turn would time out. */
class MemoryBudgetTest {
    private static final int COUNT = 1 << 18;

    /** Each stages 1 MiB, so these alone exceed the budget and the staging space of a pod with one rank. */
    private static final int CALLS = (int) (MemoryBudget.sliceBytes(1) >> 20) + 12;

    /** A call to start, and what its array then holds. */
    @SuppressWarnings("ArrayRecordComponent") // Pending calls are never compared.
    private record Pending(Supplier<Request> start, int[] array, int expected) {}

    @Test
    void callsOfEveryKindEndWhateverOrderTheRanksStartThemIn() {
        try (TestJob job =
                TestJob.pods(1, 2, 1, 1).timeout(Duration.ofSeconds(30)).start()) {
            job.run(session -> {
                Communicator world = session.world();
                List<Pending> calls = new ArrayList<>();
                addSums(session, calls, 0, 1, 2, 3, 4);
                addSums(session, calls, 1, 3);
                addSums(session, calls, 3, 4);
                addSums(session, calls, 4, 2);
                addMessages(world, calls);
                addOneSided(session, calls);
                Collections.shuffle(calls, new Random(session.rank()));

                Request.awaitAll(startAll(calls));
                calls.forEach(MemoryBudgetTest::check);
                world.barrier();
            });
        }
    }

    @Test
    void callsThatWaitForALateRankHoldUpNoOthers() {
        try (TestJob job = TestJob.pods(1, 1, 1).timeout(Duration.ofSeconds(30)).start();
                Session late = job.open(0);
                Session busy = job.open(1);
                Session other = job.open(2)) {
            List<Pending> withLate = new ArrayList<>();
            addSums(busy, withLate, 0, 1);
            List<Request> requests = new ArrayList<>(startAll(withLate));

            List<Pending> withOther = new ArrayList<>();
            addSums(busy, withOther, 1, 2);
            addSums(other, withOther, 1, 2);
            Request.awaitAll(startAll(withOther));
            withOther.forEach(MemoryBudgetTest::check);

            List<Pending> ofLate = new ArrayList<>();
            addSums(late, ofLate, 0, 1);
            requests.addAll(startAll(ofLate.reversed()));
            Request.awaitAll(requests);
            withLate.forEach(MemoryBudgetTest::check);
            ofLate.forEach(MemoryBudgetTest::check);
        }
    }

    @Test
    void callsThatFailWhileTheyWaitForMemoryLeaveItToOthers() {
        try (TestJob job = TestJob.pods(1, 1, 1).timeout(Duration.ofSeconds(30)).start();
                Session busy = job.open(1);
                Session other = job.open(2)) {
            List<Pending> doomed = new ArrayList<>();
            addSums(busy, doomed, 0, 1);
            List<Request> requests = startAll(doomed);
            job.engine(0).rankExited(0, "exited with code 1");
            requests.forEach(request -> assertFails(request::await, Reason.PEER_GONE, "Rank 0"));

            List<Pending> calls = new ArrayList<>();
            addSums(busy, calls, 1, 2);
            addSums(other, calls, 1, 2);
            Collections.shuffle(calls, new Random(1));
            Request.awaitAll(startAll(calls));
            calls.forEach(MemoryBudgetTest::check);
        }
    }

    /** One allreduce on each of many communicators, if the session's rank is among their members. */
    private static void addSums(Session session, List<Pending> calls, int... ranks) {
        Group group = session.world().group().include(ranks);
        for (int i = 0; i < CALLS && group.contains(session.rank()); i++) {
            Communicator communicator = session.communicator(group, "sum-" + i);
            int[] array = filled(i + session.rank());
            calls.add(new Pending(
                    () -> communicator.allReduceAsync(Buffer.wrap(array), SUM),
                    array,
                    i * ranks.length + IntStream.of(ranks).sum()));
        }
    }

    private static void addMessages(Communicator world, List<Pending> calls) {
        int next = (world.rank() + 1) % world.size();
        int previous = (world.rank() + world.size() - 1) % world.size();
        IntStream.range(0, 8).forEach(tag -> {
            int[] sent = filled(tag);
            int[] received = filled(-1);
            calls.add(new Pending(() -> world.sendAsync(Buffer.wrap(sent), next, tag), sent, tag));
            calls.add(new Pending(() -> world.receiveAsync(Buffer.wrap(received), previous, tag), received, tag));
        });
    }

    /** Gets the first half of the next rank's region, and puts into the second. */
    private static void addOneSided(Session session, List<Pending> calls) {
        Communicator world = session.world();
        Buffer exposed = session.allocate(INT32, 2 * COUNT);
        exposed.segment().copyFrom(Buffer.wrap(filled(world.rank())).segment());
        Region region = world.expose(exposed);
        long[] handles = new long[world.size()];
        world.allGather(Buffer.wrap(new long[] {region.handle()}), Buffer.wrap(handles));
        int next = (world.rank() + 1) % world.size();
        RemoteRegion remote = world.attach(handles[next]);
        int[] put = filled(7);
        for (int i = 0; i < 4; i++) {
            int[] got = filled(-1);
            calls.add(new Pending(() -> remote.getAsync(Buffer.wrap(got), 0), got, next));
            calls.add(new Pending(() -> remote.putAsync(Buffer.wrap(put), COUNT), put, 7));
        }
    }

    private static List<Request> startAll(List<Pending> calls) {
        return calls.stream().map(call -> call.start.get()).toList();
    }

    private static void check(Pending call) {
        assertThat(Arrays.mismatch(call.array, filled(call.expected))).isEqualTo(-1);
    }

    private static int[] filled(int value) {
        int[] array = new int[COUNT];
        Arrays.fill(array, value);
        return array;
    }
}
