package io.commjob.controller.apply;

import io.commjob.controller.model.StoredJob;
import io.commjob.crds.CommJobStatus;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Gives each job on the host's network its own block of ports, so that jobs can share a node. */
public final class HostPortAllocator {
    // Below the NodePort and ephemeral ranges, and below PyTorch's 29400 and 29500.
    private static final int FIRST_PORT = 20_000;
    private static final int BLOCKS = 512;
    private static final int BLOCK_SIZE = 16;

    /** Kept here too, because the informer shows a job's new status only some time after it is written. */
    private final Map<ResourceID, Integer> allocated = new HashMap<>();

    /** Returns the first port of a free block, or of a shared one when none is free. */
    public synchronized int allocate(StoredJob job, Stream<StoredJob> allJobs) {
        Set<Integer> taken = new HashSet<>(allocated.values());
        allJobs.flatMap(other -> Optional.ofNullable(other.getStatus()).map(CommJobStatus::assigned).stream())
                .forEach(assigned -> taken.add(assigned.firstHostPort()));
        int start = Math.floorMod(job.uid().hashCode(), BLOCKS);
        int first = IntStream.range(0, BLOCKS)
                .map(step -> FIRST_PORT + (start + step) % BLOCKS * BLOCK_SIZE)
                .filter(port -> !taken.contains(port))
                .findFirst()
                .orElse(FIRST_PORT + start * BLOCK_SIZE);
        allocated.put(ResourceID.fromResource(job), first);
        return first;
    }

    public synchronized void release(ResourceID job) {
        allocated.remove(job);
    }
}
