package io.commjob.client.internal;

import io.commjob.channel.Fields;
import io.commjob.channel.Limits;
import io.commjob.channel.RangeAllocator;
import io.commjob.channel.SessionLayout;
import io.commjob.channel.Submission;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The input or output of a call. The sidecar reaches it in the arena, in the bounce area, or as a stream. */
public final class Operand {
    private static final Thread OTHER_THREAD = new Thread(() -> {}, "commjob-never-started");

    MemorySegment memory = MemorySegment.NULL;
    private long lease = Submission.STREAM;
    private long offset;

    /** The sidecar uses the memory directly if it is part of an allocation in this channel's arena. */
    public void bind(MemorySegment segment, @Nullable Allocation allocation, ClientChannel channel) {
        memory = segment;
        if (allocation != null && allocation.arenaFile.equals(channel.arenaFile)) {
            lease = allocation.lease;
            offset = segment.address() - allocation.segment.address();
        }
    }

    /** Tries to reserve bounce space for a small operand, which saves a round trip. */
    boolean tryBounce(CallTable table) {
        if (!isStreamed() || memory.byteSize() > Limits.MAX_BOUNCE_BYTES) {
            return false;
        }
        long start = table.allocateBounce(memory.byteSize());
        if (start == RangeAllocator.NO_ROOM) {
            return false;
        }
        lease = Submission.BOUNCE;
        offset = start;
        return true;
    }

    boolean isStreamed() {
        return lease == Submission.STREAM && memory.byteSize() > 0;
    }

    boolean isInArena() {
        return lease != Submission.STREAM && !isBounced();
    }

    boolean isBounced() {
        return lease == Submission.BOUNCE;
    }

    public boolean isConfined() {
        return !memory.isAccessibleBy(OTHER_THREAD);
    }

    /** The offset of a bounced operand in the session file. */
    long bounceOffset() {
        return SessionLayout.BOUNCE_AT + offset;
    }

    void write(Fields record, int at) {
        record.setLong(at + Submission.OPERAND_LEASE_AT, lease);
        record.setLong(at + Submission.OPERAND_OFFSET_AT, offset);
        record.setLong(at + Submission.OPERAND_BYTES_AT, memory.byteSize());
    }

    void clear(RangeAllocator bounce, boolean reusable) {
        if (isBounced() && reusable) {
            bounce.free(offset, memory.byteSize());
        }
        memory = MemorySegment.NULL;
        lease = Submission.STREAM;
        offset = 0;
    }
}
