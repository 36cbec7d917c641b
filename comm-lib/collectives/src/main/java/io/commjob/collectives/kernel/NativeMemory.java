package io.commjob.collectives.kernel;

import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;

/** What the kernels share. */
final class NativeMemory {
    /** The whole address space, so that no call makes a segment. Loops without its bounds checks measured no faster. */
    static final MemorySegment ALL = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    static final ByteOrder ORDER = ByteOrder.nativeOrder();

    /** Vector code is slow and allocates until it is compiled, and small calls would take long to get it compiled. */
    static final int MIN_VECTOR_ELEMENTS = 128;

    private NativeMemory() {}
}
