package io.commjob.collectives.kernel;

import static io.commjob.collectives.kernel.NativeMemory.ALL;
import static io.commjob.collectives.kernel.NativeMemory.MIN_VECTOR_ELEMENTS;
import static io.commjob.collectives.kernel.NativeMemory.ORDER;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;

import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/** Reduces float64. */
record DoubleKernel(Operator operator) implements Reducer {
    private static final VectorSpecies<Double> LANES = DoubleVector.SPECIES_PREFERRED;
    private static final int STEP = LANES.vectorByteSize();

    @Override
    public void reduce(long target, long[] sources, int count, long bytes) {
        long whole = wholeVectors(bytes);
        if (whole > 0) {
            reduceVectors(target, sources, count, whole);
        }
        for (long at = whole; at < bytes; at += Double.BYTES) {
            double result = ALL.get(JAVA_DOUBLE_UNALIGNED, sources[0] + at);
            for (int source = 1; source < count; source++) {
                double next = ALL.get(JAVA_DOUBLE_UNALIGNED, sources[source] + at);
                result = switch (operator) {
                    case SUM -> result + next;
                    case PRODUCT -> result * next;
                    case MIN -> Math.min(result, next);
                    default -> Math.max(result, next);
                };
            }
            store(target + at, result);
        }
    }

    @Override
    public void divide(long target, long bytes, int divisor) {
        long whole = wholeVectors(bytes);
        if (whole > 0) {
            divideVectors(target, whole, divisor);
        }
        for (long at = whole; at < bytes; at += Double.BYTES) {
            store(target + at, ALL.get(JAVA_DOUBLE_UNALIGNED, target + at) / divisor);
        }
    }

    private void reduceVectors(long target, long[] sources, int count, long bytes) {
        Operator chosen = operator;
        for (long at = 0; at < bytes; at += STEP) {
            DoubleVector result = DoubleVector.fromMemorySegment(LANES, ALL, sources[0] + at, ORDER);
            for (int source = 1; source < count; source++) {
                DoubleVector next = DoubleVector.fromMemorySegment(LANES, ALL, sources[source] + at, ORDER);
                result = switch (chosen) {
                    case SUM -> next.add(result);
                    case PRODUCT -> next.mul(result);
                    case MIN -> next.min(result);
                    default -> next.max(result);
                };
            }
            result.blend(Double.NaN, result.compare(VectorOperators.NE, result))
                    .intoMemorySegment(ALL, target + at, ORDER);
        }
    }

    private static void divideVectors(long target, long bytes, double divisor) {
        for (long at = target; at < target + bytes; at += STEP) {
            DoubleVector result =
                    DoubleVector.fromMemorySegment(LANES, ALL, at, ORDER).div(divisor);
            result.blend(Double.NaN, result.compare(VectorOperators.NE, result)).intoMemorySegment(ALL, at, ORDER);
        }
    }

    private static long wholeVectors(long bytes) {
        return bytes < MIN_VECTOR_ELEMENTS * Double.BYTES ? 0 : bytes & -STEP;
    }

    private static void store(long address, double value) {
        ALL.set(JAVA_DOUBLE_UNALIGNED, address, Double.isNaN(value) ? Double.NaN : value);
    }
}
