package io.commjob.engine.channel;

import io.commjob.channel.Errors;
import io.commjob.engine.base.Refusal;
import io.commjob.engine.memory.RankArena;
import org.agrona.collections.Long2LongHashMap;
import org.jspecify.annotations.Nullable;

/** One rank of this pod, across all its sessions. */
public final class LocalRank {
    private static final int MAX_COMMUNICATOR_NAMES = 100_000;

    public final int rank;

    /** Its position in the pod. */
    public final int index;

    public final RankArena arena;

    /** Whether it has opened a session in this attempt. */
    public boolean attached;

    /** How many regions of other ranks it is attached to. */
    public int regionAttachments;

    /** How its process ended, such as "exited with code 0". */
    public @Nullable String exit;

    private final Long2LongHashMap creations = new Long2LongHashMap(0);

    LocalRank(int rank, int index, RankArena arena) {
        this.index = index;
        this.rank = rank;
        this.arena = arena;
    }

    /** How many communicators it has made with this hash of group and tag, the new one included. */
    public long countCreation(long groupAndTag) throws Refusal {
        long count = creations.get(groupAndTag) + 1;
        if (count == 1 && creations.size() == MAX_COMMUNICATOR_NAMES) {
            throw new Refusal(
                    Errors.LIMIT,
                    "Rank " + rank + " has used " + MAX_COMMUNICATOR_NAMES
                            + " different pairs of group and tag, which is the limit: reuse tags.");
        }
        creations.put(groupAndTag, count);
        return count;
    }
}
