package io.commjob.collectives.bench;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_INT_UNALIGNED;

import java.lang.foreign.MemorySegment;

/**
 * Sums as plain loops, in the forms that suit the compiler's own vectoriser best. Unlike the real kernels, they know
 * one operator, and leave each NaN as it comes. A bfloat16 loop takes two elements in each int.
 */
final class PlainSums {
    private static final int BLOCK = 1024;
    private static final int UPPER_HALF = 0xFFFF_0000;

    private final float[] sums = new float[BLOCK];
    private final float[] upperSums = new float[BLOCK];
    private final float[] floats = new float[BLOCK];
    private final int[] pairs = new int[BLOCK];

    /** One pass over two to four segments. */
    static void floatsInSegments(MemorySegment target, MemorySegment[] sources) {
        int count = sources.length;
        MemorySegment first = sources[0];
        MemorySegment second = sources[1];
        MemorySegment third = sources[2 % count];
        MemorySegment fourth = sources[3 % count];
        int length = (int) (target.byteSize() / Float.BYTES);
        for (int i = 0; i < length; i++) {
            float sum = first.getAtIndex(JAVA_FLOAT_UNALIGNED, i) + second.getAtIndex(JAVA_FLOAT_UNALIGNED, i);
            if (count > 2) {
                sum += third.getAtIndex(JAVA_FLOAT_UNALIGNED, i);
            }
            if (count > 3) {
                sum += fourth.getAtIndex(JAVA_FLOAT_UNALIGNED, i);
            }
            target.setAtIndex(JAVA_FLOAT_UNALIGNED, i, sum);
        }
    }

    static void bfloatsInSegments(MemorySegment target, MemorySegment[] sources) {
        int count = sources.length;
        MemorySegment first = sources[0];
        MemorySegment second = sources[1];
        MemorySegment third = sources[2 % count];
        MemorySegment fourth = sources[3 % count];
        int length = (int) (target.byteSize() / Integer.BYTES);
        for (int i = 0; i < length; i++) {
            int one = first.getAtIndex(JAVA_INT_UNALIGNED, i);
            int other = second.getAtIndex(JAVA_INT_UNALIGNED, i);
            float low = lower(one) + lower(other);
            float high = upper(one) + upper(other);
            if (count > 2) {
                int pair = third.getAtIndex(JAVA_INT_UNALIGNED, i);
                low += lower(pair);
                high += upper(pair);
            }
            if (count > 3) {
                int pair = fourth.getAtIndex(JAVA_INT_UNALIGNED, i);
                low += lower(pair);
                high += upper(pair);
            }
            target.setAtIndex(JAVA_INT_UNALIGNED, i, pack(low, high));
        }
    }

    /** Copies blocks that fit the first-level cache into arrays, where the compiler need not fear an overlap. */
    void floatsThroughArrays(MemorySegment target, MemorySegment[] sources) {
        for (long at = 0; at < target.byteSize(); at += BLOCK * Float.BYTES) {
            MemorySegment.copy(sources[0], JAVA_FLOAT_UNALIGNED, at, sums, 0, BLOCK);
            for (int source = 1; source < sources.length; source++) {
                MemorySegment.copy(sources[source], JAVA_FLOAT_UNALIGNED, at, floats, 0, BLOCK);
                for (int i = 0; i < BLOCK; i++) {
                    sums[i] += floats[i];
                }
            }
            MemorySegment.copy(sums, 0, target, JAVA_FLOAT_UNALIGNED, at, BLOCK);
        }
    }

    void bfloatsThroughArrays(MemorySegment target, MemorySegment[] sources) {
        for (long at = 0; at < target.byteSize(); at += BLOCK * Integer.BYTES) {
            MemorySegment.copy(sources[0], JAVA_INT_UNALIGNED, at, pairs, 0, BLOCK);
            for (int i = 0; i < BLOCK; i++) {
                sums[i] = lower(pairs[i]);
                upperSums[i] = upper(pairs[i]);
            }
            for (int source = 1; source < sources.length; source++) {
                MemorySegment.copy(sources[source], JAVA_INT_UNALIGNED, at, pairs, 0, BLOCK);
                for (int i = 0; i < BLOCK; i++) {
                    sums[i] += lower(pairs[i]);
                    upperSums[i] += upper(pairs[i]);
                }
            }
            for (int i = 0; i < BLOCK; i++) {
                pairs[i] = pack(sums[i], upperSums[i]);
            }
            MemorySegment.copy(pairs, 0, target, JAVA_INT_UNALIGNED, at, BLOCK);
        }
    }

    private static float lower(int pair) {
        return Float.intBitsToFloat(pair << 16);
    }

    private static float upper(int pair) {
        return Float.intBitsToFloat(pair & UPPER_HALF);
    }

    private static int pack(float low, float high) {
        return (rounded(low) >>> 16) | (rounded(high) & UPPER_HALF);
    }

    private static int rounded(float value) {
        int bits = Float.floatToRawIntBits(value);
        return bits + 0x7FFF + ((bits >>> 16) & 1);
    }
}
