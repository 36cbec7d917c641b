package io.commjob.engine.memory;

import io.commjob.channel.ChannelFiles;
import io.commjob.channel.RangeAllocator;
import java.io.IOException;
import java.nio.file.Path;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** One rank's arena file: its staging space, and the leases that all its sessions share. */
public final class RankArena implements AutoCloseable {
    /** What {@link #lease} and {@link #stage} return when there is no room. */
    public static final long NO_ROOM = RangeAllocator.NO_ROOM;

    private final SharedFile file;
    private final long base;
    private final long capacity;
    private final RangeAllocator staging;
    private final RangeAllocator leasable;
    private final Long2ObjectHashMap<Lease> leases = new Long2ObjectHashMap<>();
    private long lastLease;

    public RankArena(Path path, long bytes) throws IOException {
        capacity = bytes;
        file = new SharedFile(path, ChannelFiles.STAGING_BYTES + RangeAllocator.alignedSize(bytes));
        base = file.memory().address();
        staging = new RangeAllocator(base, ChannelFiles.STAGING_BYTES);
        leasable = new RangeAllocator(base + ChannelFiles.STAGING_BYTES, bytes);
    }

    public long address() {
        return base;
    }

    public long fileBytes() {
        return file.memory().byteSize();
    }

    /** Returns the lease's number, which is never used again. */
    public long lease(long bytes) {
        long address = leasable.allocate(bytes);
        if (address == NO_ROOM) {
            return NO_ROOM;
        }
        leases.put(++lastLease, new Lease(address, bytes, () -> leasable.free(address, bytes)));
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

    public int leases() {
        return leases.size();
    }

    public long capacityBytes() {
        return capacity;
    }

    public long usedBytes() {
        return leasable.usedBytes();
    }

    public long largestFreeBytes() {
        return leasable.largestFreeBytes();
    }

    /** Returns an address in the staging space. */
    public long stage(long bytes) {
        return staging.allocate(bytes);
    }

    public void unstage(long address, long bytes) {
        staging.free(address, bytes);
    }

    public boolean isStaging(long address) {
        return address >= base && address < base + ChannelFiles.STAGING_BYTES;
    }

    @Override
    public void close() {
        file.close();
    }
}
