package io.commjob.collectives;

import static io.commjob.collectives.NativeMemory.ALL;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import java.lang.foreign.MemorySegment;

/**
 * Reduces float16 and bfloat16 in float32, and rounds once, to nearest even. The Vector API has no lanes of these
 * types, so this works on small arrays that stay in the first cache, in plain loops that the compiler vectorises.
 */
record HalfKernel(ElementType type, Operator operator) implements Reducer {
    private static final int BATCH = 2048;
    private static final int INFINITY_BITS = 0x7F80_0000;
    private static final int NAN_BITS = 0x7FC0_0000;
    private static final ThreadLocal<Batch> BATCHES = ThreadLocal.withInitial(Batch::new);

    private static final class Batch {
        final short[] halves = new short[BATCH];
        final float[] results = new float[BATCH];
        final float[] operands = new float[BATCH];
    }

    @Override
    public void reduce(long target, long[] sources, int count, long bytes) {
        Batch batch = BATCHES.get();
        for (long at = 0; at < bytes; at += BATCH * Short.BYTES) {
            int length = (int) Math.min(BATCH, (bytes - at) / Short.BYTES);
            load(sources[0] + at, batch.halves, batch.results, length);
            for (int source = 1; source < count; source++) {
                load(sources[source] + at, batch.halves, batch.operands, length);
                combine(batch.results, batch.operands, length);
            }
            store(batch.results, batch.halves, target + at, length);
        }
    }

    @Override
    public void divide(long target, long bytes, int divisor) {
        Batch batch = BATCHES.get();
        float[] results = batch.results;
        for (long at = 0; at < bytes; at += BATCH * Short.BYTES) {
            int length = (int) Math.min(BATCH, (bytes - at) / Short.BYTES);
            load(target + at, batch.halves, results, length);
            for (int i = 0; i < length; i++) {
                results[i] /= divisor;
            }
            store(results, batch.halves, target + at, length);
        }
    }

    private void combine(float[] results, float[] operands, int length) {
        switch (operator) {
            case SUM -> {
                for (int i = 0; i < length; i++) {
                    results[i] += operands[i];
                }
            }
            case PRODUCT -> {
                for (int i = 0; i < length; i++) {
                    results[i] *= operands[i];
                }
            }
            case MIN -> {
                for (int i = 0; i < length; i++) {
                    results[i] = Math.min(results[i], operands[i]);
                }
            }
            default -> {
                for (int i = 0; i < length; i++) {
                    results[i] = Math.max(results[i], operands[i]);
                }
            }
        }
    }

    private void load(long address, short[] halves, float[] values, int length) {
        MemorySegment.copy(ALL, JAVA_SHORT_UNALIGNED, address, halves, 0, length);
        if (type == ElementType.FLOAT16) {
            for (int i = 0; i < length; i++) {
                values[i] = Float.float16ToFloat(halves[i]);
            }
        } else {
            for (int i = 0; i < length; i++) {
                values[i] = Float.intBitsToFloat(halves[i] << 16);
            }
        }
    }

    private void store(float[] values, short[] halves, long address, int length) {
        makeNansCanonical(values, length);
        if (type == ElementType.FLOAT16) {
            for (int i = 0; i < length; i++) {
                halves[i] = Float.floatToFloat16(values[i]);
            }
        } else {
            for (int i = 0; i < length; i++) {
                int bits = Float.floatToRawIntBits(values[i]);
                halves[i] = (short) ((bits + 0x7FFF + ((bits >>> 16) & 1)) >>> 16);
            }
        }
        MemorySegment.copy(halves, 0, ALL, JAVA_SHORT_UNALIGNED, address, length);
    }

    /** Uses a mask, since a branch would keep the loop scalar. */
    private static void makeNansCanonical(float[] values, int length) {
        for (int i = 0; i < length; i++) {
            int bits = Float.floatToRawIntBits(values[i]);
            int isNan = (INFINITY_BITS - (bits & Integer.MAX_VALUE)) >> 31;
            values[i] = Float.intBitsToFloat(bits ^ ((bits ^ NAN_BITS) & isNan));
        }
    }
}
