package io.commjob.collectives.kernel;

import static java.lang.foreign.ValueLayout.JAVA_DOUBLE_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;

import jdk.incubator.vector.DoubleVector;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/** Reduces float32 or float64. As in {@link IntegerKernel}, each lane type has vector loops of its own. */
record FloatKernel(int width, Operator operator) implements Kernel {
    private static final VectorSpecies<Float> FLOATS = FloatVector.SPECIES_PREFERRED;
    private static final VectorSpecies<Double> DOUBLES = DoubleVector.SPECIES_PREFERRED;

    @Override
    public void reduce(long target, long[] sources, int count, long bytes) {
        long whole = Kernel.vectorizedBytes(bytes, width);
        if (whole > 0 && width == Float.BYTES) {
            reduceFloatVectors(target, sources, count, whole);
        } else if (whole > 0) {
            reduceDoubleVectors(target, sources, count, whole);
        }
        for (long at = whole; at < bytes; at += width) {
            double result = load(sources[0] + at);
            for (int source = 1; source < count; source++) {
                double unrounded = Kernel.combine(operator, result, load(sources[source] + at));
                result = width == Float.BYTES ? (float) unrounded : unrounded;
            }
            store(target + at, result);
        }
    }

    @Override
    public void divide(long target, long bytes, int divisor) {
        long whole = Kernel.vectorizedBytes(bytes, width);
        if (whole > 0 && width == Float.BYTES) {
            divideFloatVectors(target, whole, divisor);
        } else if (whole > 0) {
            divideDoubleVectors(target, whole, divisor);
        }
        for (long at = whole; at < bytes; at += width) {
            store(target + at, load(target + at) / divisor);
        }
    }

    private void reduceFloatVectors(long target, long[] sources, int count, long bytes) {
        Operator chosen = operator;
        for (long at = 0; at < bytes; at += STEP) {
            FloatVector result = FloatVector.fromMemorySegment(FLOATS, ALL, sources[0] + at, ORDER);
            for (int source = 1; source < count; source++) {
                FloatVector next = FloatVector.fromMemorySegment(FLOATS, ALL, sources[source] + at, ORDER);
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

    private static void divideFloatVectors(long target, long bytes, float divisor) {
        for (long at = target; at < target + bytes; at += STEP) {
            FloatVector result =
                    FloatVector.fromMemorySegment(FLOATS, ALL, at, ORDER).div(divisor);
            result.blend(Float.NaN, result.compare(VectorOperators.NE, result)).intoMemorySegment(ALL, at, ORDER);
        }
    }

    private void reduceDoubleVectors(long target, long[] sources, int count, long bytes) {
        Operator chosen = operator;
        for (long at = 0; at < bytes; at += STEP) {
            DoubleVector result = DoubleVector.fromMemorySegment(DOUBLES, ALL, sources[0] + at, ORDER);
            for (int source = 1; source < count; source++) {
                DoubleVector next = DoubleVector.fromMemorySegment(DOUBLES, ALL, sources[source] + at, ORDER);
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

    private static void divideDoubleVectors(long target, long bytes, double divisor) {
        for (long at = target; at < target + bytes; at += STEP) {
            DoubleVector result =
                    DoubleVector.fromMemorySegment(DOUBLES, ALL, at, ORDER).div(divisor);
            result.blend(Double.NaN, result.compare(VectorOperators.NE, result)).intoMemorySegment(ALL, at, ORDER);
        }
    }

    private double load(long address) {
        return width == Float.BYTES ? ALL.get(JAVA_FLOAT_UNALIGNED, address) : ALL.get(JAVA_DOUBLE_UNALIGNED, address);
    }

    private void store(long address, double value) {
        if (width == Float.BYTES) {
            ALL.set(JAVA_FLOAT_UNALIGNED, address, Double.isNaN(value) ? Float.NaN : (float) value);
        } else {
            ALL.set(JAVA_DOUBLE_UNALIGNED, address, Double.isNaN(value) ? Double.NaN : value);
        }
    }
}
