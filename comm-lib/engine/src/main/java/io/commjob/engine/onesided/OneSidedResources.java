package io.commjob.engine.onesided;

import io.commjob.engine.base.ObjectPool;
import io.commjob.engine.call.Call;
import io.commjob.engine.call.CallTable;
import io.commjob.engine.channel.LocalRank;
import io.commjob.engine.pipeline.PipelineTable;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** What the one-sided calls of all communicators share. */
public final class OneSidedResources {
    final PipelineTable pipelines;
    final CallTable calls;
    final ObjectPool<AccessPipeline> pool = new ObjectPool<>(64, () -> new AccessPipeline(this));

    /** Takes a put or get that has ended and has a tag, and sends its notification as an empty message. */
    final Consumer<Call> notifier;

    private final Map<LocalRank, Set<Region>> regionsByRank = new HashMap<>();

    public OneSidedResources(PipelineTable pipelines, CallTable calls, Consumer<Call> notifier) {
        this.pipelines = pipelines;
        this.calls = calls;
        this.notifier = notifier;
    }

    Set<Region> regionsOf(LocalRank rank) {
        return regionsByRank.computeIfAbsent(rank, _ -> new HashSet<>());
    }

    /** Starts to revoke the rank's regions whose buffers have been freed. */
    public void revokeFreedRegions(LocalRank rank) {
        for (Region region : List.copyOf(regionsOf(rank))) {
            if (region.memory.isFreed()) {
                region.table.startRevoke(region);
            }
        }
    }
}
