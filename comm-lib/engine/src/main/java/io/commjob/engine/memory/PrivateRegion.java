package io.commjob.engine.memory;

import io.commjob.channel.RangeAllocator;
import io.commjob.engine.api.Transport;
import io.commjob.engine.system.Libc;

/** A fixed range of the engine's own memory, to allocate from. */
public final class PrivateRegion implements AutoCloseable {
    public final RangeAllocator ranges;

    private final long start;
    private final long bytes;

    public PrivateRegion(long bytes) {
        this.bytes = bytes;
        start = Libc.map(bytes);
        ranges = new RangeAllocator(start, bytes);
    }

    public void registerWith(Transport transport) {
        transport.register(start, bytes);
    }

    public boolean contains(long address) {
        return address >= start && address < start + bytes;
    }

    @Override
    public void close() {
        Libc.unmap(start, bytes);
    }
}
