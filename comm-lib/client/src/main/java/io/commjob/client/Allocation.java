package io.commjob.client;

import io.commjob.channel.Submission;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** A lease of arena space. It has a mapping of its own, so that a use after its end throws. */
final class Allocation {
    final Connection connection;
    final long lease;
    final MemorySegment segment;
    private final Arena mapping;

    private Allocation(Connection connection, long lease, MemorySegment segment, Arena mapping) {
        this.connection = connection;
        this.lease = lease;
        this.segment = segment;
        this.mapping = mapping;
    }

    @SuppressWarnings("MustBeClosedChecker") // The mapping lasts until unmap().
    static Allocation lease(Connection connection, long bytes) {
        Call call = connection.begin(Submission.ALLOCATE);
        call.value = bytes;
        long lease;
        long offset;
        try {
            connection.perform(call);
            lease = call.value;
            offset = call.offset;
        } finally {
            connection.end(call);
        }
        Arena mapping = Arena.ofShared();
        try {
            MemorySegment segment = Attachment.map(connection.attachment.arenaFile, offset, bytes, mapping);
            segment.fill((byte) 0);
            Allocation allocation = new Allocation(connection, lease, segment, mapping);
            connection.allocations.add(allocation);
            return allocation;
        } catch (CommJobException e) {
            mapping.close();
            giveBack(connection, lease);
            throw e;
        }
    }

    void free() {
        if (unmap()) {
            giveBack(connection, lease);
        }
    }

    /** Returns false if that was done before. */
    boolean unmap() {
        if (!connection.allocations.remove(this)) {
            return false;
        }
        mapping.close();
        return true;
    }

    private static void giveBack(Connection connection, long lease) {
        connection.tidy(Submission.FREE, 0, lease);
    }
}
