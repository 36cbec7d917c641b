package io.commjob.collectives.kernel;

import static java.lang.foreign.ValueLayout.JAVA_FLOAT_UNALIGNED;
import static java.lang.foreign.ValueLayout.JAVA_SHORT_UNALIGNED;

import java.lang.foreign.MemorySegment;

/** Converts between a 16-bit type and float32, through arrays, in plain loops that the compiler vectorises. */
public final class Conversions {
    private static final int BATCH = 2048;

    /** Bfloat16 is scaled down by its 16 missing bits. That loses nothing, and leaves room to sum the most ranks of a job. */
    private static final float BFLOAT16_SCALE = 0x1p-16f;

    private static final ThreadLocal<Conversions> OWN = ThreadLocal.withInitial(Conversions::new);

    private final short[] halves = new short[BATCH];
    private final float[] floats = new float[BATCH];

    private Conversions() {}

    /** Takes the bytes of the 16-bit source. */
    public static void widen(ElementType type, long target, long source, long bytes) {
        Conversions own = OWN.get();
        for (long at = 0; at < bytes; at += BATCH * Short.BYTES) {
            int length = (int) Math.min(BATCH, (bytes - at) / Short.BYTES);
            MemorySegment.copy(Kernel.ALL, JAVA_SHORT_UNALIGNED, source + at, own.halves, 0, length);
            own.widen(type, length);
            MemorySegment.copy(own.floats, 0, Kernel.ALL, JAVA_FLOAT_UNALIGNED, target + 2 * at, length);
        }
    }

    /** Takes the bytes of the 16-bit target. It rounds to nearest even, and writes only canonical NaNs. */
    public static void narrow(ElementType type, long target, long source, long bytes) {
        Conversions own = OWN.get();
        for (long at = 0; at < bytes; at += BATCH * Short.BYTES) {
            int length = (int) Math.min(BATCH, (bytes - at) / Short.BYTES);
            MemorySegment.copy(Kernel.ALL, JAVA_FLOAT_UNALIGNED, source + 2 * at, own.floats, 0, length);
            own.narrow(type, length);
            MemorySegment.copy(own.halves, 0, Kernel.ALL, JAVA_SHORT_UNALIGNED, target + at, length);
        }
    }

    private void widen(ElementType type, int length) {
        if (type == ElementType.FLOAT16) {
            for (int i = 0; i < length; i++) {
                floats[i] = Float.float16ToFloat(halves[i]);
            }
        } else {
            for (int i = 0; i < length; i++) {
                floats[i] = Float.intBitsToFloat(halves[i] << 16) * BFLOAT16_SCALE;
            }
        }
    }

    private void narrow(ElementType type, int length) {
        if (type == ElementType.FLOAT16) {
            for (int i = 0; i < length; i++) {
                if (Float.isNaN(floats[i])) {
                    floats[i] = Float.NaN;
                }
            }
            for (int i = 0; i < length; i++) {
                halves[i] = Float.floatToFloat16(floats[i]);
            }
        } else {
            for (int i = 0; i < length; i++) {
                int bits = Float.floatToIntBits(floats[i] / BFLOAT16_SCALE);
                halves[i] = (short) ((bits + 0x7FFF + ((bits >>> 16) & 1)) >>> 16);
            }
        }
    }
}
