package io.commjob.libfabric;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.commjob.libfabric.Fi.Method;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/**
 * Where a provider reports errors that belong to no send or receive, such as its own packet to a lost peer. EFA aborts
 * the process if the endpoint has no such queue.
 */
final class EventQueue {
    // fi_eq_err_entry
    static final int ENTRY_BYTES = 48;
    static final int ENTRY_ERROR = 24;

    final long handle;

    private final MemorySegment entry = Arena.ofAuto().allocate(ENTRY_BYTES, Long.BYTES);
    private final Fi.Bound readError;

    EventQueue(long handle) {
        this.handle = handle;
        readError = Method.EQ_READERR.on(handle);
    }

    /** Takes the next error, or returns 0. A reliable datagram endpoint has no other events. */
    int nextError() {
        entry.fill((byte) 0);
        return readError.call(entry.address(), 0, 0) > 0 ? entry.get(JAVA_INT, ENTRY_ERROR) : 0;
    }
}
