package io.commjob.engine.memory;

import io.commjob.channel.RangeAllocator;
import io.commjob.engine.api.Transport;
import java.util.ArrayList;
import java.util.List;

/** The memory of frames. It grows on demand, and the links' credit limits how far. */
public final class FramePool implements AutoCloseable {
    private static final long CHUNK_BYTES = 2 << 20;

    private final Transport transport;
    private final List<PrivateRegion> chunks = new ArrayList<>();

    public FramePool(Transport transport) {
        this.transport = transport;
    }

    public long allocate(long bytes) {
        for (int i = 0; i < chunks.size(); i++) {
            long address = chunks.get(i).ranges.allocate(bytes);
            if (address != RangeAllocator.NO_ROOM) {
                return address;
            }
        }
        chunks.add(new PrivateRegion(Math.max(CHUNK_BYTES, RangeAllocator.alignedSize(bytes))));
        chunks.getLast().registerWith(transport);
        return chunks.getLast().ranges.allocate(bytes);
    }

    public void free(long address, long bytes) {
        for (int i = 0; i < chunks.size(); i++) {
            if (chunks.get(i).contains(address)) {
                chunks.get(i).ranges.free(address, bytes);
                return;
            }
        }
        throw new IllegalStateException("The address " + address + " is not from this pool.");
    }

    /** Call it once the transport has been closed. */
    @Override
    public void close() {
        chunks.forEach(PrivateRegion::close);
        chunks.clear();
    }
}
