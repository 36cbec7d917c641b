package io.commjob.client.internal;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;

/** A lease of arena space. It has its own mapping, so that any access after it is freed throws. */
public final class Allocation {
    public final MemorySegment segment;
    final Path arenaFile;
    final long lease;
    private final Arena mapping = Arena.ofShared();

    Allocation(Path arenaFile, long lease, long offset, long bytes) throws ChannelException {
        this.arenaFile = arenaFile;
        this.lease = lease;
        segment = ClientChannel.map(arenaFile, offset, bytes, mapping).fill((byte) 0);
    }

    void unmap() {
        mapping.close();
    }
}
