package io.commjob.collectives.bench;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.commjob.collectives.kernel.ElementType;
import io.commjob.collectives.kernel.Operator;
import io.commjob.collectives.kernel.Reducer;
import io.commjob.collectives.kernel.Reducers;
import io.commjob.collectives.reference.Elements;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** The product's sum kernels, which use the Vector API, against {@link PlainSums}. Run by {@code make bench-kernels}. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@Fork(1)
@Warmup(iterations = 5, time = 300, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 5, time = 200, timeUnit = TimeUnit.MILLISECONDS)
public class KernelBenchmark {
    @Param({"FLOAT32", "BFLOAT16"})
    public ElementType type;

    @Param({"2", "3", "4"})
    public int inputs;

    /** Of each input: in the cache, and far out of it. */
    @Param({"64", "16384"})
    public int kibibytes;

    private final PlainSums plain = new PlainSums();
    private Reducer kernel;
    private MemorySegment target;
    private MemorySegment[] sources;
    private long[] addresses;
    private byte[] expected;

    @Setup
    public void fill() {
        SplittableRandom random = new SplittableRandom(1);
        List<byte[]> operands =
                Stream.generate(() -> operand(random)).limit(inputs).toList();
        expected = Elements.reduce(type, Operator.SUM, operands);
        sources = operands.stream()
                .map(operand -> allocate().copyFrom(MemorySegment.ofArray(operand)))
                .toArray(MemorySegment[]::new);
        addresses = Arrays.stream(sources).mapToLong(MemorySegment::address).toArray();
        target = allocate();
        kernel = Reducers.of(type, Operator.SUM);
    }

    @TearDown
    public void checkTheSums() {
        if (!Arrays.equals(target.toArray(JAVA_BYTE), expected)) {
            throw new AssertionError("The sums are wrong.");
        }
    }

    @Benchmark
    public void vectorApi() {
        kernel.reduce(target.address(), addresses, inputs, target.byteSize());
    }

    @Benchmark
    public void loopOverSegments() {
        if (type == ElementType.FLOAT32) {
            PlainSums.floatsInSegments(target, sources);
        } else {
            PlainSums.bfloatsInSegments(target, sources);
        }
    }

    @Benchmark
    public void loopThroughArrays() {
        if (type == ElementType.FLOAT32) {
            plain.floatsThroughArrays(target, sources);
        } else {
            plain.bfloatsThroughArrays(target, sources);
        }
    }

    private byte[] operand(SplittableRandom random) {
        byte[] operand = new byte[kibibytes << 10];
        for (int index = 0; index < operand.length / type.bytes(); index++) {
            Elements.putFloat(type, operand, index, random.nextDouble(-1, 1));
        }
        return operand;
    }

    /** On a page boundary, as an arena's buffers are. */
    private MemorySegment allocate() {
        return Arena.global().allocate((long) kibibytes << 10, 4096);
    }
}
