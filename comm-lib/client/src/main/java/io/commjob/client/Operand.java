package io.commjob.client;

import io.commjob.channel.Fields;
import io.commjob.channel.Limits;
import io.commjob.channel.RangeAllocator;
import io.commjob.channel.SessionLayout;
import io.commjob.channel.Submission;
import io.commjob.client.CommJobException.Reason;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The input or output of a call, and the way that it takes to the sidecar. */
final class Operand {
    private static final Thread STRANGER = new Thread(() -> {}, "commjob-never-started");

    MemorySegment memory = MemorySegment.NULL;
    private long lease = Submission.STREAM;
    private long offset;

    /** Takes the buffer as it lies: in this rank's arena, or else to be streamed. */
    void bind(@Nullable Buffer buffer, Connection connection) {
        if (buffer == null) {
            return;
        }
        if (!buffer.segment().scope().isAlive()) {
            throw new CommJobException(Reason.CLOSED, "The buffer " + buffer + " has been closed.");
        }
        if (!buffer.segment().isAccessibleBy(Thread.currentThread())) {
            throw CommJobException.invalid("The buffer " + buffer + " is confined to another thread.");
        }
        memory = buffer.segment();
        Allocation allocation = buffer.allocation;
        if (allocation != null && allocation.connection.sharesArenaWith(connection)) {
            lease = allocation.lease;
            offset = memory.address() - allocation.segment.address();
        }
    }

    /** Moves a small operand to the bounce area, which saves a round trip. Returns whether it did. */
    boolean bounce(CallTable table) {
        if (!isStreamed() || memory.byteSize() > Limits.MAX_BOUNCE_BYTES) {
            return false;
        }
        long start = table.takeBounce(memory.byteSize());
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

    boolean isBounced() {
        return lease == Submission.BOUNCE;
    }

    boolean isConfined() {
        return !memory.isAccessibleBy(STRANGER);
    }

    /** Where a bounced operand lies in the session file. */
    long bouncedAt() {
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
