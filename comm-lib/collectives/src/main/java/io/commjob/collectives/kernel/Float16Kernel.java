package io.commjob.collectives.kernel;

import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import java.lang.foreign.MemorySegment;
import jdk.incubator.vector.FloatVector;
import jdk.incubator.vector.VectorOperators;
import jdk.incubator.vector.VectorSpecies;

/**
 * Reduces float16 in float32, and rounds once, to nearest even. The Vector API has no float16 lanes, so this works on
 * arrays that fit the L1 cache, in plain loops that the compiler vectorises.
 */
record Float16Kernel(Operator operator) implements Kernel {
    private static final int BATCH = 2048;
    private static final VectorSpecies<Float> LANES = FloatVector.SPECIES_PREFERRED;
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

    private static void load(long address, short[] halves, float[] values, int length) {
        MemorySegment.copy(ALL, JAVA_SHORT_UNALIGNED, address, halves, 0, length);
        for (int i = 0; i < length; i++) {
            values[i] = Float.float16ToFloat(halves[i]);
        }
    }

    private static void store(float[] values, short[] halves, long address, int length) {
        int whole = length < MIN_VECTOR_ELEMENTS ? 0 : LANES.loopBound(length);
        for (int i = 0; i < whole; i += LANES.length()) {
            FloatVector vector = FloatVector.fromArray(LANES, values, i);
            vector.blend(Float.NaN, vector.compare(VectorOperators.NE, vector)).intoArray(values, i);
        }
        for (int i = whole; i < length; i++) {
            values[i] = Float.isNaN(values[i]) ? Float.NaN : values[i];
        }
        narrow(values, halves, length);
        MemorySegment.copy(halves, 0, ALL, JAVA_SHORT_UNALIGNED, address, length);
    }

    private static void narrow(float[] values, short[] halves, int length) {
        for (int i = 0; i < length; i++) {
            halves[i] = Float.floatToFloat16(values[i]);
        }
    }
}
