package io.commjob.collectives.kernel;

import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;
import static jdk.incubator.vector.VectorOperators.LSHL;
import static jdk.incubator.vector.VectorOperators.LSHR;
import static jdk.incubator.vector.VectorOperators.NE;

import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorSpecies;

/**
 * Reduces bfloat16 in float32, and rounds once, to nearest even. A bfloat16 is the upper half of a float32, so each int
 * lane holds two, which a shift and a mask widen.
 *
 * <p>The loop calls no helper: a vector that is passed to a method which the compiler does not inline is allocated.
 */
record Bfloat16Kernel(Operator operator) implements Kernel {
    private static final VectorSpecies<Integer> PAIRS = IntVector.SPECIES_PREFERRED;
    private static final int UPPER_HALF = 0xFFFF_0000;
    private static final int ROUNDING_BIAS = 0x7FFF;
    private static final long[] NO_SOURCES = {};

    @Override
    public void reduce(long target, long[] sources, int count, long bytes) {
        compute(target, sources[0], sources, count, bytes, 1);
    }

    @Override
    public void divide(long target, long bytes, int divisor) {
        compute(target, target, NO_SOURCES, 1, bytes, divisor);
    }

    /** Combines {@code first} with the sources from index 1 on, and divides. */
    private void compute(long target, long first, long[] sources, int count, long bytes, float divisor) {
        long whole = Kernel.vectorizedBytes(bytes, Short.BYTES);
        if (whole > 0) {
            computeVectors(target, first, sources, count, whole, divisor);
        }
        for (long at = whole; at < bytes; at += Short.BYTES) {
            float result = load(first + at);
            for (int source = 1; source < count; source++) {
                result = (float) Kernel.combine(operator, result, load(sources[source] + at));
            }
            int bits = Float.floatToIntBits(result / divisor);
            ALL.set(JAVA_SHORT_UNALIGNED, target + at, (short) ((bits + ROUNDING_BIAS + ((bits >>> 16) & 1)) >>> 16));
        }
    }

    private void computeVectors(long target, long first, long[] sources, int count, long bytes, float divisor) {
        Operator chosen = operator;
        for (long at = 0; at < bytes; at += STEP) {
            IntVector pairs = IntVector.fromMemorySegment(PAIRS, ALL, first + at, ORDER);
            FloatVector low = pairs.lanewise(LSHL, 16).reinterpretAsFloats();
            FloatVector high = pairs.and(UPPER_HALF).reinterpretAsFloats();
            for (int source = 1; source < count; source++) {
                pairs = IntVector.fromMemorySegment(PAIRS, ALL, sources[source] + at, ORDER);
                FloatVector nextLow = pairs.lanewise(LSHL, 16).reinterpretAsFloats();
                FloatVector nextHigh = pairs.and(UPPER_HALF).reinterpretAsFloats();
                switch (chosen) {
                    case SUM -> {
                        low = nextLow.add(low);
                        high = nextHigh.add(high);
                    }
                    case PRODUCT -> {
                        low = nextLow.mul(low);
                        high = nextHigh.mul(high);
                    }
                    case MIN -> {
                        low = nextLow.min(low);
                        high = nextHigh.min(high);
                    }
                    default -> {
                        low = nextLow.max(low);
                        high = nextHigh.max(high);
                    }
                }
            }
            if (divisor != 1) {
                low = low.div(divisor);
                high = high.div(divisor);
            }
            IntVector lowBits = low.blend(Float.NaN, low.compare(NE, low)).reinterpretAsInts();
            IntVector highBits = high.blend(Float.NaN, high.compare(NE, high)).reinterpretAsInts();
            lowBits = lowBits.add(lowBits.lanewise(LSHR, 16).and(1)).add(ROUNDING_BIAS);
            highBits = highBits.add(highBits.lanewise(LSHR, 16).and(1)).add(ROUNDING_BIAS);
            lowBits.lanewise(LSHR, 16).or(highBits.and(UPPER_HALF)).intoMemorySegment(ALL, target + at, ORDER);
        }
    }

    private static float load(long address) {
        return Float.intBitsToFloat(ALL.get(JAVA_SHORT_UNALIGNED, address) << 16);
    }
}
