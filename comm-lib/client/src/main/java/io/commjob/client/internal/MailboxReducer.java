package io.commjob.client.internal;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import io.commjob.channel.Codes;
import java.lang.foreign.MemorySegment;

/**
 * Reduces the ranks' inputs to the same bits as the sidecar's kernels: left to right, with canonical NaNs, and with the
 * half-precision types summed in float32 and rounded once. An app's JVM lacks the Vector API, so this works on arrays, in
 * plain loops that the compiler vectorises.
 */
final class MailboxReducer {
    private static final int CHUNK = 256;

    private final MemorySegment file;
    private final long stride;
    private final int ranks;
    private final float[] floatSums = new float[CHUNK];
    private final float[] floats = new float[CHUNK];
    private final double[] doubleSums = new double[CHUNK];
    private final double[] doubles = new double[CHUNK];

    /** The stride is the distance in the file from one rank's input to the next. */
    MailboxReducer(MemorySegment file, long stride, int ranks) {
        this.file = file;
        this.stride = stride;
        this.ranks = ranks;
    }

    static int width(int element) {
        return switch (element) {
            case Codes.ELEMENT_INT16, Codes.ELEMENT_FLOAT16, Codes.ELEMENT_BFLOAT16 -> Short.BYTES;
            case Codes.ELEMENT_INT32, Codes.ELEMENT_FLOAT32 -> Integer.BYTES;
            case Codes.ELEMENT_INT64, Codes.ELEMENT_FLOAT64 -> Long.BYTES;
            default -> Byte.BYTES;
        };
    }

    /** It leaves out invalid pairs, and averages of 16-bit types, which the sidecar widens. */
    static boolean supports(int element, int operator) {
        return switch (operator) {
            case Codes.OPERATOR_SUM, Codes.OPERATOR_PRODUCT -> element != Codes.ELEMENT_BOOL;
            case Codes.OPERATOR_MIN, Codes.OPERATOR_MAX -> true;
            case Codes.OPERATOR_AVG -> isVectorized(element);
            default -> !isFloat(element);
        };
    }

    static boolean isVectorized(int element) {
        return element == Codes.ELEMENT_FLOAT32 || element == Codes.ELEMENT_FLOAT64;
    }

    /** Fills the output from the inputs, of which rank 0's starts at {@code first}. */
    void reduce(int element, int operator, long first, MemorySegment output) {
        int width = width(element);
        for (long at = 0; at < output.byteSize(); at += (long) CHUNK * width) {
            int count = (int) Math.min(CHUNK, (output.byteSize() - at) / width);
            if (element == Codes.ELEMENT_FLOAT64) {
                reduceDoubles(operator, first + at, count);
                MemorySegment.copy(doubleSums, 0, output, JAVA_DOUBLE_UNALIGNED, at, count);
            } else if (isFloat(element)) {
                reduceFloats(element, operator, first + at, count);
                storeFloats(element, output, at, count);
            } else {
                reduceIntegers(element, operator, first, output, at, at + (long) count * width);
            }
        }
    }

    private static boolean isFloat(int element) {
        return isVectorized(element) || element == Codes.ELEMENT_FLOAT16 || element == Codes.ELEMENT_BFLOAT16;
    }

    private void reduceDoubles(int operator, long first, int count) {
        double[] sums = doubleSums;
        MemorySegment.copy(file, JAVA_DOUBLE_UNALIGNED, first, sums, 0, count);
        for (int rank = 1; rank < ranks; rank++) {
            MemorySegment.copy(file, JAVA_DOUBLE_UNALIGNED, first + rank * stride, doubles, 0, count);
            if (operator == Codes.OPERATOR_SUM || operator == Codes.OPERATOR_AVG) {
                for (int i = 0; i < count; i++) {
                    sums[i] += doubles[i];
                }
            } else {
                for (int i = 0; i < count; i++) {
                    sums[i] = combine(operator, sums[i], doubles[i]);
                }
            }
        }
        for (int i = 0; i < count; i++) {
            double result = operator == Codes.OPERATOR_AVG ? sums[i] / ranks : sums[i];
            sums[i] = Double.isNaN(result) ? Double.NaN : result;
        }
    }

    private void reduceFloats(int element, int operator, long first, int count) {
        float[] sums = floatSums;
        loadFloats(element, first, sums, count);
        for (int rank = 1; rank < ranks; rank++) {
            loadFloats(element, first + rank * stride, floats, count);
            if (operator == Codes.OPERATOR_SUM || operator == Codes.OPERATOR_AVG) {
                for (int i = 0; i < count; i++) {
                    sums[i] += floats[i];
                }
            } else {
                for (int i = 0; i < count; i++) {
                    sums[i] = (float) combine(operator, sums[i], floats[i]);
                }
            }
        }
        for (int i = 0; operator == Codes.OPERATOR_AVG && i < count; i++) {
            sums[i] /= ranks;
        }
    }

    /** For two floats, rounding the result to float gives the same bits as float arithmetic. */
    private static double combine(int operator, double left, double right) {
        return switch (operator) {
            case Codes.OPERATOR_PRODUCT -> left * right;
            case Codes.OPERATOR_MIN -> Math.min(left, right);
            default -> Math.max(left, right);
        };
    }

    private void loadFloats(int element, long at, float[] values, int count) {
        if (element == Codes.ELEMENT_FLOAT32) {
            MemorySegment.copy(file, JAVA_FLOAT_UNALIGNED, at, values, 0, count);
            return;
        }
        for (int i = 0; i < count; i++) {
            values[i] = widen(element, file.get(JAVA_SHORT_UNALIGNED, at + (long) i * Short.BYTES));
        }
    }

    private void storeFloats(int element, MemorySegment output, long at, int count) {
        if (element == Codes.ELEMENT_FLOAT32) {
            for (int i = 0; i < count; i++) {
                if (Float.isNaN(floatSums[i])) {
                    floatSums[i] = Float.NaN;
                }
            }
            MemorySegment.copy(floatSums, 0, output, JAVA_FLOAT_UNALIGNED, at, count);
            return;
        }
        for (int i = 0; i < count; i++) {
            output.set(JAVA_SHORT_UNALIGNED, at + (long) i * Short.BYTES, narrow(element, floatSums[i]));
        }
    }

    private static float widen(int element, short half) {
        return element == Codes.ELEMENT_FLOAT16 ? Float.float16ToFloat(half) : Float.intBitsToFloat(half << 16);
    }

    /** To nearest even. */
    private static short narrow(int element, float value) {
        int bits = Float.floatToIntBits(value);
        return element == Codes.ELEMENT_FLOAT16
                ? Float.floatToFloat16(Float.intBitsToFloat(bits))
                : (short) ((bits + 0x7FFF + ((bits >>> 16) & 1)) >>> 16);
    }

    private void reduceIntegers(int element, int operator, long first, MemorySegment output, long from, long to) {
        int width = width(element);
        for (long at = from; at < to; at += width) {
            long result = loadInteger(element, first + at);
            for (int rank = 1; rank < ranks; rank++) {
                long next = loadInteger(element, first + rank * stride + at);
                result = switch (operator) {
                    case Codes.OPERATOR_SUM -> result + next;
                    case Codes.OPERATOR_PRODUCT -> result * next;
                    case Codes.OPERATOR_MIN -> Math.min(result, next);
                    case Codes.OPERATOR_MAX -> Math.max(result, next);
                    case Codes.OPERATOR_AND -> result & next;
                    case Codes.OPERATOR_OR -> result | next;
                    default -> result ^ next;
                };
            }
            switch (width) {
                case Byte.BYTES -> output.set(JAVA_BYTE, at, (byte) result);
                case Short.BYTES -> output.set(JAVA_SHORT_UNALIGNED, at, (short) result);
                case Integer.BYTES -> output.set(JAVA_INT_UNALIGNED, at, (int) result);
                default -> output.set(JAVA_LONG_UNALIGNED, at, result);
            }
        }
    }

    private long loadInteger(int element, long at) {
        return switch (element) {
            case Codes.ELEMENT_BOOL -> file.get(JAVA_BYTE, at) == 0 ? 0 : 1;
            case Codes.ELEMENT_UINT8 -> Byte.toUnsignedLong(file.get(JAVA_BYTE, at));
            case Codes.ELEMENT_INT8 -> file.get(JAVA_BYTE, at);
            case Codes.ELEMENT_INT16 -> file.get(JAVA_SHORT_UNALIGNED, at);
            case Codes.ELEMENT_INT32 -> file.get(JAVA_INT_UNALIGNED, at);
            default -> file.get(JAVA_LONG_UNALIGNED, at);
        };
    }
}
