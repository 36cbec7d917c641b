package io.commjob.engine;

import org.agrona.collections.Long2LongHashMap;
import org.jspecify.annotations.Nullable;

/** Arena memory that a rank has exposed. It stays pinned until it is recalled and every holder has let go. */
final class Region {
    final long handle;
    final ClientSession session;
    final Member owner;
    final Operand memory;
    final int typeCode;

    /** The job's rank behind each hold. */
    final Long2LongHashMap holders = new Long2LongHashMap(-1);

    boolean recalled;

    /** The owner's call that waits for the holders. */
    @Nullable
    Call revoke;

    Region(long handle, ClientSession session, Member owner, Operand memory, int typeCode) {
        this.handle = handle;
        this.session = session;
        this.owner = owner;
        this.memory = memory;
        this.typeCode = typeCode;
    }
}
