package io.commjob.engine;

import static io.commjob.client.DataType.BFLOAT16;
import static io.commjob.client.DataType.FLOAT16;
import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.client.Blocks;
import io.commjob.client.Buffer;
import io.commjob.client.Communicator;
import io.commjob.client.DataType;
import io.commjob.client.Op;
import io.commjob.client.Session;
import io.commjob.engine.harness.TestJob;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Reductions of the 16-bit types whose partial results leave the type's range. */
class NarrowTypesTest {
    private static final int RANKS = 4;
    private static final int COUNT = 100;

    /** Each rank has one term. Every prefix of them is exact in float32, or for bfloat16 would be with more range. */
    private record Case(DataType type, Op op, List<Double> terms) {
        float resultOf(int ranks) {
            Stream<Double> used = terms.stream().limit(ranks);
            double total = op == Op.PRODUCT ? used.reduce(1.0, (a, b) -> a * b) : used.reduce(0.0, Double::sum);
            Buffer rounded = Buffer.wrap(new short[1]).as(type);
            rounded.setFloat(0, (float) (op == Op.AVG ? total / ranks : total));
            return rounded.getFloat(0);
        }
    }

    private static final List<Case> CASES = List.of(
            new Case(FLOAT16, Op.AVG, List.of(60_000.0, 40_000.0, 20_000.0, 40_000.0)),
            new Case(FLOAT16, Op.SUM, List.of(60_000.0, 40_000.0, -60_000.0, -20_000.0)),
            new Case(FLOAT16, Op.PRODUCT, List.of(0x1p15, 0x1p14, 0x1p-14, 0x1p-13)),
            new Case(BFLOAT16, Op.AVG, List.of(0x1.8p127, 0x1p127, 0x1p126, 0x1p127)),
            new Case(BFLOAT16, Op.AVG, List.of(0x3p-133, 0x1p-133, 0x2p-133, 0x2p-133)));

    @ParameterizedTest
    @CsvSource({
        "4, ''",
        "2 2, ''",
        "1 1 1 1, slice=64",
        "1 2 1, 'allreduce halving; reduce,scan,exscan chain; slice=64'",
        "1 1 1 1, 'allreduce,reducescatter,reducescatterv ring'"
    })
    void aResultThatFitsIsExact(String pods, String algorithms) {
        int[] shape = Stream.of(pods.split(" ")).mapToInt(Integer::parseInt).toArray();
        TestJob.pods(shape).algorithms(algorithms).run(session -> CASES.forEach(each -> reduceEveryWay(session, each)));
    }

    private static void reduceEveryWay(Session session, Case test) {
        Communicator world = session.world();
        int rank = world.rank();
        Buffer blocks = session.allocate(test.type, RANKS * COUNT);
        IntStream.range(0, RANKS * COUNT)
                .forEach(i -> blocks.setFloat(i, test.terms.get(rank).floatValue()));
        Buffer input = blocks.slice(0, COUNT);
        Buffer output = Buffer.wrap(new short[COUNT]).as(test.type);

        world.allReduce(input, output, test.op);
        check("allreduce", test, output, RANKS);
        world.reduce(input, output, test.op, 2);
        check("reduce", test, output, rank == 2 ? RANKS : 0);
        world.reduceScatter(blocks, output, test.op);
        check("reducescatter", test, output, RANKS);
        long[] backwards = {3 * COUNT, 2 * COUNT, COUNT, 0};
        long[] counts = LongStream.generate(() -> COUNT).limit(RANKS).toArray();
        world.reduceScatterV(blocks, Blocks.of(counts, backwards), output, test.op);
        check("reducescatterv", test, output, RANKS);
        world.scan(input, output, test.op);
        check("scan", test, output, rank + 1);
        world.exclusiveScan(input, output, test.op);
        check("exscan", test, output, rank);
        world.allReduce(input, test.op);
        check("allreduce in place", test, input, RANKS);
    }

    /** An output of no terms must be untouched. It is cleared for the next call. */
    private static void check(String call, Case test, Buffer output, int terms) {
        assertThat(IntStream.range(0, COUNT).mapToObj(output::getFloat))
                .as("%s of %s", call, test)
                .containsOnly(terms == 0 ? 0 : test.resultOf(terms));
        output.segment().fill((byte) 0);
    }
}
