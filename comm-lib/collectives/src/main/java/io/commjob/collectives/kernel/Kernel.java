package io.commjob.collectives.kernel;

import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import jdk.incubator.vector.VectorShape;

/** What the reducers share. Most run a vector loop over whole vectors, and a scalar loop over the rest. */
interface Kernel extends Reducer {
    /** The whole address space, so that no call makes a segment. Loops without its bounds checks measured no faster. */
    MemorySegment ALL = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    ByteOrder ORDER = ByteOrder.nativeOrder();

    /** The bytes of one vector, of any lane type. */
    int STEP = VectorShape.preferredShape().vectorBitSize() / Byte.SIZE;

    /** Vector code is slow and allocates until it is compiled, and small calls would take long to get it compiled. */
    int MIN_VECTOR_ELEMENTS = 128;

    /** How many of the bytes the vector loop takes. */
    static long vectorizedBytes(long bytes, long elementBytes) {
        return bytes < MIN_VECTOR_ELEMENTS * elementBytes ? 0 : bytes & -STEP;
    }

    /** For two floats, rounding the result to float gives the same bits as float arithmetic. */
    static double combine(Operator operator, double left, double right) {
        return switch (operator) {
            case SUM -> left + right;
            case PRODUCT -> left * right;
            case MIN -> Math.min(left, right);
            default -> Math.max(left, right);
        };
    }
}
