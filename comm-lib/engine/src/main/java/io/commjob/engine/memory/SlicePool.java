package io.commjob.engine.memory;

import io.commjob.channel.RangeAllocator;
import io.commjob.engine.api.MemoryBudget;
import io.commjob.engine.api.Transport;

/** The private memory of slices: a part for all calls, and a reserve for the one whose turn it is. */
public final class SlicePool implements AutoCloseable {
    private final PrivateRegion common;
    private final PrivateRegion reserve;

    public SlicePool(int ranks) {
        common = new PrivateRegion(MemoryBudget.sliceBytes(ranks));
        reserve = new PrivateRegion(MemoryBudget.reserveBytes(ranks));
    }

    public void registerWith(Transport transport) {
        common.registerWith(transport);
        reserve.registerWith(transport);
    }

    /** May return {@link RangeAllocator#NO_ROOM}. */
    public long allocate(long bytes, boolean mayUseReserve) {
        long address = common.ranges.allocate(bytes);
        return address == RangeAllocator.NO_ROOM && mayUseReserve ? reserve.ranges.allocate(bytes) : address;
    }

    public void free(long address, long bytes) {
        (common.contains(address) ? common : reserve).ranges.free(address, bytes);
    }

    /** Call it once the transport has been closed. */
    @Override
    public void close() {
        common.close();
        reserve.close();
    }
}
