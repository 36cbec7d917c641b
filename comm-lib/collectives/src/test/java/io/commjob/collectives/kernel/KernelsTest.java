package io.commjob.collectives.kernel;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.awaitility.Awaitility.await;

import com.sun.management.ThreadMXBean;
import io.commjob.collectives.reference.Elements;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class KernelsTest {
    private static final int GUARD = 64;
    private static final List<Double> EDGES = List.of(
            0.0, -0.0, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, 65504.0, 0x1p-24, 0x1p-133, 1.0);

    static Stream<Arguments> kernels() {
        return Arrays.stream(ElementType.values())
                .flatMap(type -> Arrays.stream(Operator.values())
                        .filter(operator -> operator.appliesTo(type))
                        .map(operator -> Arguments.of(type, operator)));
    }

    @ParameterizedTest
    @MethodSource("kernels")
    void matchesTheReferenceBeforeAndAfterItIsCompiledAndThenAllocatesNothing(ElementType type, Operator operator) {
        compareAtManyLengths(type, operator);

        Reducer kernel = Reducers.of(type, operator);
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        try (Arena arena = Arena.ofConfined()) {
            int bytes = 16_392;
            long[] sources = IntStream.range(0, 3)
                    .mapToLong(_ -> arena.allocate(bytes).address())
                    .toArray();
            await().atMost(Duration.ofMinutes(2))
                    .pollInSameThread()
                    .pollInterval(Duration.ofMillis(5))
                    .until(() -> {
                        long before = threads.getCurrentThreadAllocatedBytes();
                        for (int repeat = 0; repeat < 20; repeat++) {
                            kernel.reduce(sources[0], sources, 2 + repeat % 2, bytes);
                            if (operator == Operator.AVG) {
                                kernel.divide(sources[0], bytes, 3);
                            }
                        }
                        return threads.getCurrentThreadAllocatedBytes() == before;
                    });
        }

        compareAtManyLengths(type, operator);
    }

    @ParameterizedTest
    @CsvSource({
        // Ties go to the even neighbour, down and up.
        "BFLOAT16, 256 1, 256",
        "BFLOAT16, 258 1, 260",
        "FLOAT16, 2048 1, 2048",
        "FLOAT16, 2050 1, 2052",
        // Within a pass nothing is rounded to the half-size type, and nothing overflows it.
        "BFLOAT16, 256 1 1, 258",
        "FLOAT16, 65504 65504 -65504, 65504",
        "FLOAT16, 65504 16, Infinity"
    })
    void roundsHalfSizeSumsOnce(ElementType type, String terms, double sum) {
        List<byte[]> operands = Arrays.stream(terms.split(" ", -1))
                .map(term -> {
                    byte[] operand = new byte[type.bytes()];
                    Elements.putFloat(type, operand, 0, Double.parseDouble(term));
                    return operand;
                })
                .toList();

        assertThat(Elements.getFloat(type, run(type, Operator.SUM, operands, 0, 1), 0))
                .isEqualTo(sum);
    }

    @Test
    void refusesAPairThatMakesNoSenseByName() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Reducers.of(ElementType.FLOAT32, Operator.XOR))
                .withMessage("xor does not apply to float32");
    }

    private static void compareAtManyLengths(ElementType type, Operator operator) {
        SplittableRandom random = new SplittableRandom(7);
        for (int length : List.of(0, 1, 7, 127, 128, 129, 191, 2047, 2048, 2049, 4999)) {
            List<byte[]> operands = Stream.generate(() -> draw(type, length, random))
                    .limit(random.nextInt(1, 6))
                    .toList();
            byte[] expected = Elements.reduce(type, operator, operands);
            if (operator == Operator.AVG) {
                expected = Elements.divide(type, expected, operands.size());
            }
            byte[] actual = run(type, operator, operands, random.nextInt(operands.size() + 1), random.nextInt(GUARD));

            assertThat(Arrays.mismatch(actual, expected))
                    .as("first wrong byte of %d elements", length)
                    .isEqualTo(-1);
        }
    }

    /** Reduces misaligned operands into the one at {@code targetIndex}, or if there is none, into a new buffer. */
    private static byte[] run(
            ElementType type, Operator operator, List<byte[]> operands, int targetIndex, int misalignment) {
        int bytes = operands.getFirst().length;
        try (Arena arena = Arena.ofConfined()) {
            List<MemorySegment> buffers = Stream.generate(
                            () -> arena.allocate(bytes + 2L * GUARD, GUARD).fill((byte) 0x11))
                    .limit(operands.size() + 1L)
                    .toList();
            long[] sources = new long[operands.size()];
            for (int index = 0; index < sources.length; index++) {
                sources[index] = buffers.get(index)
                        .asSlice(misalignment)
                        .copyFrom(MemorySegment.ofArray(operands.get(index)))
                        .address();
            }
            MemorySegment target = buffers.get(targetIndex).asSlice(misalignment);

            Reducer kernel = Reducers.of(type, operator);
            kernel.reduce(target.address(), sources, sources.length, bytes);
            if (operator == Operator.AVG) {
                kernel.divide(target.address(), bytes, sources.length);
            }

            assertThat(target.asSlice(bytes).toArray(JAVA_BYTE)).containsOnly(0x11);
            return target.asSlice(0, bytes).toArray(JAVA_BYTE);
        }
    }

    /** Random bits, including NaNs with payloads, mixed with edge values and numbers of similar magnitude. */
    private static byte[] draw(ElementType type, int length, SplittableRandom random) {
        byte[] operand = new byte[length * type.bytes()];
        random.nextBytes(operand);
        for (int index = 0; index < length; index++) {
            int style = random.nextInt(8);
            if (type.isFloat() && style < 4) {
                Elements.putFloat(
                        type,
                        operand,
                        index,
                        style == 0 ? EDGES.get(random.nextInt(EDGES.size())) : random.nextGaussian());
            } else if (style == 4 || (type == ElementType.BOOL && style < 4)) {
                Elements.putInteger(type, operand, index, style == 4 ? -1 : 0);
            }
        }
        return operand;
    }
}
