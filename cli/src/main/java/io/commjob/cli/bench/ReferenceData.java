package io.commjob.cli.bench;

import io.commjob.client.DataType;
import io.commjob.client.Op;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.stream.LongStream;

/**
 * The ranks' inputs and the expected results. Every input is the same pattern, read from an offset that depends on the
 * rank and advances with each call, so a stale result is detected. The values make a reduction exact in any order, and
 * the expected result is computed here without the library's kernels.
 */
final class ReferenceData {
    private static final long RANK_STRIDE = 2503;

    private final DataType type;
    private final Op op;
    private final int ranks;

    /** Whole numbers, also for the floating-point types. */
    private final long[] numbers;

    ReferenceData(DataType type, Op op, int ranks) {
        this.type = type;
        this.op = op;
        this.ranks = ranks;
        SplittableRandom random = new SplittableRandom(1);
        numbers = LongStream.generate(() -> isFloat(type) ? drawFloat(random) : narrow(drawInteger(random)))
                .limit(DataPattern.PERIOD)
                .toArray();
    }

    static boolean isFloat(DataType type) {
        return switch (type) {
            case FLOAT16, BFLOAT16, FLOAT32, FLOAT64 -> true;
            default -> false;
        };
    }

    /** Where a rank's input starts in {@link #input}, in the first call. */
    static long startOf(int rank) {
        return rank * RANK_STRIDE;
    }

    DataPattern input() {
        return reduced(1, 1);
    }

    /** The reduction over ranks 0 to {@code count - 1}. */
    DataPattern reduced(int count) {
        return reduced(count, op == Op.AVG ? count : 1);
    }

    private DataPattern reduced(int count, int divisor) {
        long[] results = numbers.clone();
        for (int rank = 1; rank < count; rank++) {
            for (int i = 0; i < results.length; i++) {
                results[i] = combine(results[i], numbers[(int) ((i + startOf(rank)) % DataPattern.PERIOD)]);
            }
        }
        Arrays.setAll(results, i -> bits(results[i], divisor));
        return new DataPattern(results, type.bytes());
    }

    private long combine(long a, long b) {
        return switch (op) {
            case SUM, AVG -> a + b;
            case PRODUCT -> a * b;
            case MIN -> Math.min(a, b);
            case MAX -> Math.max(a, b);
            case AND -> a & b;
            case OR -> a | b;
            case XOR -> a ^ b;
        };
    }

    private long bits(long number, int divisor) {
        float single = (float) number / divisor;
        int singleBits = Float.floatToRawIntBits(single);
        return switch (type) {
            case FLOAT64 -> Double.doubleToRawLongBits((double) number / divisor);
            case FLOAT32 -> singleBits;
            case FLOAT16 -> Float.floatToFloat16(single);
            case BFLOAT16 -> (singleBits + 0x7fff + ((singleBits >>> 16) & 1)) >>> 16; // to nearest, ties to even
            default -> number;
        };
    }

    private long drawFloat(SplittableRandom random) {
        long exactUpTo = switch (type) {
            case BFLOAT16 -> 1 << 8;
            case FLOAT16 -> 1 << 11;
            default -> 1 << 24;
        };
        return switch (op) {
            case PRODUCT -> (random.nextBoolean() ? 1L : -1L) * (random.nextInt(ranks + 1) == 0 ? 2 : 1);
            case SUM, AVG -> {
                if (ranks <= exactUpTo) {
                    yield random.nextLong(exactUpTo / ranks + 1);
                }
                yield random.nextLong(4L * ranks) < exactUpTo ? 1 : 0;
            }
            default -> random.nextLong(-exactUpTo, exactUpTo);
        };
    }

    /** Uniform bits would drive these results to all zeros or all ones as the ranks grow. */
    private long drawInteger(SplittableRandom random) {
        long rareBits = random.nextLong();
        for (int odds = 2; odds < ranks; odds *= 2) {
            rareBits &= random.nextLong();
        }
        boolean bool = type == DataType.BOOL;
        return switch (op) {
            case PRODUCT -> random.nextLong() | 1;
            case AND -> ~rareBits;
            case OR -> rareBits;
            case MIN -> bool ? ~rareBits : random.nextLong();
            case MAX -> bool ? rareBits : random.nextLong();
            default -> random.nextLong();
        };
    }

    private long narrow(long number) {
        return switch (type) {
            case BOOL -> number & 1;
            case UINT8 -> number & 0xff;
            case INT8 -> (byte) number;
            case INT16 -> (short) number;
            case INT32 -> (int) number;
            default -> number;
        };
    }
}
