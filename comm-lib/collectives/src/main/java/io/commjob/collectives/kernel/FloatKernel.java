package io.commjob.collectives.kernel;

import static io.commjob.collectives.kernel.NativeMemory.ALL;
import static io.commjob.collectives.kernel.NativeMemory.MIN_VECTOR_ELEMENTS;
import static io.commjob.collectives.kernel.NativeMemory.ORDER;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;

import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/** Reduces float32. */
record FloatKernel(Operator operator) implements Reducer {
    private static final VectorSpecies<Float> LANES = FloatVector.SPECIES_PREFERRED;
    private static final int STEP = LANES.vectorByteSize();

    @Override
    public void reduce(long target, long[] sources, int count, long bytes) {
        long whole = wholeVectors(bytes);
        if (whole > 0) {
            reduceVectors(target, sources, count, whole);
        }
        for (long at = whole; at < bytes; at += Float.BYTES) {
            float result = ALL.get(JAVA_FLOAT_UNALIGNED, sources[0] + at);
            for (int source = 1; source < count; source++) {
                float next = ALL.get(JAVA_FLOAT_UNALIGNED, sources[source] + at);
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
        for (long at = whole; at < bytes; at += Float.BYTES) {
            store(target + at, ALL.get(JAVA_FLOAT_UNALIGNED, target + at) / divisor);
        }
    }

    private void reduceVectors(long target, long[] sources, int count, long bytes) {
        Operator chosen = operator;
        for (long at = 0; at < bytes; at += STEP) {
            FloatVector result = FloatVector.fromMemorySegment(LANES, ALL, sources[0] + at, ORDER);
            for (int source = 1; source < count; source++) {
                FloatVector next = FloatVector.fromMemorySegment(LANES, ALL, sources[source] + at, ORDER);
                result = switch (chosen) {
                    case SUM -> next.add(result);
                    case PRODUCT -> next.mul(result);
                    case MIN -> next.min(result);
                    default -> next.max(result);
                };
            }
            result.blend(Float.NaN, result.compare(VectorOperators.NE, result))
                    .intoMemorySegment(ALL, target + at, ORDER);
        }
    }

    private static void divideVectors(long target, long bytes, float divisor) {
        for (long at = target; at < target + bytes; at += STEP) {
            FloatVector result =
                    FloatVector.fromMemorySegment(LANES, ALL, at, ORDER).div(divisor);
            result.blend(Float.NaN, result.compare(VectorOperators.NE, result)).intoMemorySegment(ALL, at, ORDER);
        }
    }

    private static long wholeVectors(long bytes) {
        return bytes < MIN_VECTOR_ELEMENTS * Float.BYTES ? 0 : bytes & -STEP;
    }

    private static void store(long address, float value) {
        ALL.set(JAVA_FLOAT_UNALIGNED, address, Float.isNaN(value) ? Float.NaN : value);
    }
}
