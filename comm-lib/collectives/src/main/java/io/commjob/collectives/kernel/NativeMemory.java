package io.commjob.collectives.kernel;

import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;

/** What the kernels share. */
final class NativeMemory {
    /** The whole address space, so that an address is an offset and no segment is made for a call. */
    static final MemorySegment ALL = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    static final ByteOrder ORDER = ByteOrder.nativeOrder();

    /** Vector code is slow and allocates until it is fully compiled, which few elements a call would long delay. */
    static final int FEWEST_ELEMENTS_FOR_VECTORS = 128;

    private NativeMemory() {}
}
