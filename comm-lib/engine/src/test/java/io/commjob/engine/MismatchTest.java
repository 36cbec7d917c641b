package io.commjob.engine;

import static io.commjob.client.Op.MAX;
import static io.commjob.client.Op.SUM;
import static io.commjob.engine.harness.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.client.Blocks;
import io.commjob.client.Buffer;
import io.commjob.client.CommJobException.Reason;
import io.commjob.client.Communicator;
import io.commjob.engine.harness.TestJob;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** One rank makes another call than the rest: all get an error that shows both calls, and none a result. */
class MismatchTest {
    record Call(String text, Consumer<Communicator> make) {
        @Override
        public String toString() {
            return text;
        }
    }

    private static Call allReduce(int count) {
        return new Call("allreduce(float32[" + count + "], sum)", c -> c.allReduce(floats(count), SUM));
    }

    private static Call broadcast(int count, int root) {
        return new Call("broadcast(float32[" + count + "], root " + root + ")", c -> c.broadcast(floats(count), root));
    }

    private static Call reduce(int root) {
        return new Call("reduce(float32[4], sum, root " + root + ")", c -> c.reduce(floats(4), SUM, root));
    }

    static Stream<Arguments> cases() {
        List<List<Call>> pairs = List.of(
                List.of(allReduce(4), allReduce(5)),
                List.of(allReduce(4), allReduce(0)),
                List.of(allReduce(4), allReduce(500_000)),
                List.of(allReduce(500_000), allReduce(500_001)),
                List.of(allReduce(4), new Call("allreduce(float32[4], max)", c -> c.allReduce(floats(4), MAX))),
                List.of(
                        allReduce(4),
                        new Call("allreduce(int32[4], sum)", c -> c.allReduce(Buffer.wrap(new int[4]), SUM))),
                List.of(allReduce(4), new Call("barrier()", Communicator::barrier)),
                List.of(broadcast(4, 0), broadcast(4, 2)),
                List.of(broadcast(500_000, 2), broadcast(500_000, 0)),
                List.of(broadcast(4, 0), reduce(0)),
                List.of(reduce(0), reduce(2)));
        return pairs.stream()
                .flatMap(pair -> Stream.of(new int[] {3}, new int[] {2, 1}, new int[] {1, 1, 1, 2})
                        .map(pods -> Arguments.of(pods, pair.get(0), pair.get(1))));
    }

    @ParameterizedTest
    @MethodSource("cases")
    void everyRankIsToldOfBothCalls(int[] pods, Call usual, Call odd) {
        TestJob.pods(pods).run(session -> {
            Communicator world = session.world();
            Communicator other = world.duplicate();
            Call call = session.rank() == 2 ? odd : usual;
            String[] words = {"collective #2 on world", "rank 2 called " + odd.text, "called " + usual.text};
            assertFails(() -> call.make.accept(world), Reason.MISMATCH, words);
            assertFails(world::barrier, Reason.MISMATCH, words);

            int[] one = {1};
            other.allReduce(Buffer.wrap(one), SUM);
            assertThat(one).containsExactly(session.size());
        });
    }

    @Test
    void variableCountsThatDifferAreNamed() {
        TestJob.pods(1, 1, 1).run(session -> {
            Communicator world = session.world();
            Communicator other = world.duplicate();
            int own = session.rank() == 2 ? 3 : 2;
            assertFails(
                    () -> world.gatherV(floats(own), floats(6), Blocks.of(2, 2, 2), 0),
                    Reason.MISMATCH,
                    "rank 2 sends 3 elements to rank 0, which expects 2");
            long[] counts = session.rank() == 2 ? new long[] {2, 1, 2} : new long[] {1, 2, 2};
            assertFails(
                    () -> other.allGatherV(
                            floats((int) counts[session.rank()]),
                            floats((int) LongStream.of(counts).sum()),
                            Blocks.of(counts)),
                    Reason.MISMATCH,
                    "rank 2 called allgatherv(float32, counts up to 2 with checksum");
        });
    }

    private static Buffer floats(int count) {
        return Buffer.wrap(new float[count]);
    }
}
