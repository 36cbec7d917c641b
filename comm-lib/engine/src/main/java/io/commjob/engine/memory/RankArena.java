package io.commjob.engine.memory;

import io.commjob.channel.ChannelFiles;
import io.commjob.channel.Errors;
import io.commjob.channel.RangeAllocator;
import io.commjob.engine.api.Transport;
import io.commjob.engine.base.Refusal;
import java.io.IOException;
import java.nio.file.Path;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** One rank's arena file: its staging space, and the leases that all its sessions share. */
public final class RankArena implements AutoCloseable {
    /** Each buffer is a mapping in the client, and Linux allows 65,530 mappings by default. */
    private static final int MAX_LEASES = 50_000;

    /**
     * This much of an arena's end is reserved only as it is leased, so a job that leases nothing neither waits nor pays for it.
     * The engine's thread does that, in under 1 ms for each MiB, so a larger part would hold up other calls for too long.
     */
    private static final long DEFERRED_BYTES = 256L << 20;

    public final long address;
    public final RangeAllocator staging;

    private final SharedFile file;
    private final long capacity;
    private final RangeAllocator leasable;
    private final Long2ObjectHashMap<Lease> leases = new Long2ObjectHashMap<>();
    private long lastLease;

    public RankArena(Path path, long bytes) throws IOException {
        capacity = bytes;
        long fileBytes = fileBytes(bytes);
        file = new SharedFile(path, fileBytes, Math.max(ChannelFiles.STAGING_BYTES, fileBytes - DEFERRED_BYTES));
        address = file.memory.address();
        staging = new RangeAllocator(address, ChannelFiles.STAGING_BYTES);
        leasable = new RangeAllocator(address + ChannelFiles.STAGING_BYTES, bytes);
    }

    public void registerWith(Transport transport) {
        transport.register(address, file.memory.byteSize());
    }

    /** Returns the lease's number, which is never used again. {@code rank} is named if there is no room. */
    public long lease(long bytes, int rank) throws Refusal {
        if (bytes < 0) {
            throw Refusal.invalid("A buffer cannot have " + bytes + " bytes.");
        }
        if (leases.size() >= MAX_LEASES) {
            throw new Refusal(
                    Errors.LIMIT, "This rank has " + MAX_LEASES + " buffers, which is the limit: use slices.");
        }
        long start = leasable.allocate(bytes);
        if (start == RangeAllocator.NO_ROOM) {
            throw new Refusal(
                    Errors.OUT_OF_MEMORY,
                    "The arena of rank " + rank + " has no room for " + bytes + " bytes (" + usedBytes() + " of its "
                            + capacity + " are in use, and the largest free range has " + leasable.largestFreeBytes()
                            + "): raise sharedMemory, or use ordinary memory.");
        }
        try {
            file.reserve(start - address + RangeAllocator.alignedSize(bytes));
        } catch (IOException e) {
            leasable.free(start, bytes);
            throw new Refusal(
                    Errors.OUT_OF_MEMORY,
                    "The pod's shared volume cannot hold " + bytes + " more bytes for rank " + rank + ": "
                            + e.getMessage() + ".");
        }
        leases.put(++lastLease, new Lease(start, bytes, () -> leasable.free(start, bytes)));
        return lastLease;
    }

    public @Nullable Lease find(long lease) {
        return leases.get(lease);
    }

    public void end(long lease) {
        Lease ended = leases.remove(lease);
        if (ended != null) {
            ended.end();
        }
    }

    public long usedBytes() {
        return leasable.usedBytes();
    }

    public static long fileBytes(long leasableBytes) {
        return ChannelFiles.STAGING_BYTES + RangeAllocator.alignedSize(leasableBytes);
    }

    public boolean isStaging(long at) {
        return at >= address && at < address + ChannelFiles.STAGING_BYTES;
    }

    @Override
    public void close() {
        file.close();
    }
}
