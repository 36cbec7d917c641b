package io.commjob.engine.onesided;

import io.commjob.channel.Submission;
import io.commjob.engine.call.Call;
import io.commjob.engine.call.Member;
import io.commjob.engine.call.Operand;
import org.agrona.collections.Long2LongHashMap;
import org.jspecify.annotations.Nullable;

/** Arena memory that a rank has exposed. It stays pinned until it is revoked and every attachment has ended. */
final class Region {
    final RegionTable table;
    final long handle;
    final Member owner;
    final int typeCode;
    final Operand memory = new Operand(Submission.INPUT_AT);

    /** The job's rank of each attachment, by the attachment's id. */
    final Long2LongHashMap attachments = new Long2LongHashMap(-1);

    boolean revoking;

    /** The owner's call that waits for the attachments to end. */
    @Nullable Call revoke;

    Region(RegionTable table, long handle, Member owner, int typeCode) {
        this.table = table;
        this.handle = handle;
        this.owner = owner;
        this.typeCode = typeCode;
    }
}
