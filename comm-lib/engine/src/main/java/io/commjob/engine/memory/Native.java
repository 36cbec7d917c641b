package io.commjob.engine.memory;

import java.lang.foreign.MemorySegment;

/** Memory by address, as transports and kernels take it. Addresses from outside are checked before they get here. */
public final class Native {
    public static final MemorySegment MEMORY = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    private Native() {}

    public static void copy(long target, long source, long bytes) {
        if (target != source && bytes > 0) {
            MemorySegment.copy(MEMORY, source, MEMORY, target, bytes);
        }
    }
}
