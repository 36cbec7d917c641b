package io.commjob.engine;

import io.commjob.channel.Errors;
import io.commjob.engine.memory.RankArena;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.agrona.collections.Long2LongHashMap;
import org.jspecify.annotations.Nullable;

/** One rank of this pod, across all its sessions. */
final class LocalRank {
    private static final int NAMES_LIMIT = 100_000;

    final int rank;
    final RankArena arena;
    final Recorder recorder = new Recorder();
    final Set<Region> regions = new HashSet<>();
    int holds;
    boolean attached;
    long waitedNs;

    /** How its process ended, such as "exited with code 0". */
    @Nullable
    String exit;

    private final Long2LongHashMap creations = new Long2LongHashMap(0);

    LocalRank(int rank, RankArena arena) {
        this.rank = rank;
        this.arena = arena;
    }

    /** Revokes, without waiting, the regions whose buffers have been closed. */
    void recallFreedRegions() {
        for (Region region : List.copyOf(regions)) {
            if (region.memory.isFreed()) {
                region.owner.context.regions.recall(region);
            }
        }
    }

    /** How many communicators it has made with this hash of group and tag, the new one included. */
    long countCreation(long name) throws Refusal {
        long count = creations.get(name) + 1;
        if (count == 1 && creations.size() == NAMES_LIMIT) {
            throw new Refusal(
                    Errors.LIMIT,
                    "Rank " + rank + " has used " + NAMES_LIMIT
                            + " different pairs of group and tag, which is the limit: reuse tags.");
        }
        creations.put(name, count);
        return count;
    }
}
