package io.commjob.engine.memory;

import io.commjob.channel.RangeAllocator;
import io.commjob.engine.api.Transport;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.List;

/** The engine's private memory, for frames and scratch space. It grows on demand; its users bound what they take. */
public final class NativePool implements AutoCloseable {
    private static final long CHUNK_BYTES = 8 << 20;

    private record Chunk(Arena arena, long start, long bytes, RangeAllocator ranges) {}

    private final List<Chunk> chunks = new ArrayList<>();
    private long usedBytes;

    public NativePool() {
        grow(CHUNK_BYTES);
    }

    /** Registers the first chunk, the only one that is never trimmed. */
    public void registerWith(Transport transport) {
        transport.register(chunks.getFirst().start, CHUNK_BYTES);
    }

    public long allocate(long bytes) {
        usedBytes += bytes;
        for (int i = 0; i < chunks.size(); i++) {
            long address = chunks.get(i).ranges.allocate(bytes);
            if (address != RangeAllocator.NO_ROOM) {
                return address;
            }
        }
        return grow(Math.max(CHUNK_BYTES, RangeAllocator.alignedSize(bytes)))
                .ranges
                .allocate(bytes);
    }

    public void free(long address, long bytes) {
        usedBytes -= bytes;
        for (int i = 0; i < chunks.size(); i++) {
            Chunk chunk = chunks.get(i);
            if (address >= chunk.start && address < chunk.start + chunk.bytes) {
                chunk.ranges.free(address, bytes);
                return;
            }
        }
        throw new IllegalStateException("The address " + address + " is not from this pool.");
    }

    public long usedBytes() {
        return usedBytes;
    }

    /** Returns unused chunks to the system. */
    public void trim() {
        for (int i = chunks.size() - 1; i > 0; i--) {
            if (chunks.get(i).ranges.usedBytes() == 0) {
                chunks.remove(i).arena.close();
            }
        }
    }

    @Override
    public void close() {
        chunks.forEach(chunk -> chunk.arena.close());
        chunks.clear();
    }

    @SuppressWarnings("MustBeClosedChecker") // It is closed with its chunk.
    private Chunk grow(long bytes) {
        Arena arena = Arena.ofShared();
        long start = arena.allocate(bytes, 4096).address();
        Chunk chunk = new Chunk(arena, start, bytes, new RangeAllocator(start, bytes));
        chunks.add(chunk);
        return chunk;
    }
}
