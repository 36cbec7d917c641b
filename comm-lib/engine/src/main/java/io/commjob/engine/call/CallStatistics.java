package io.commjob.engine.call;

import io.commjob.engine.api.EngineSnapshot;
import io.commjob.engine.base.Operation;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Totals for each operation. */
public final class CallStatistics {
    private static final long[] BOUNDS_NS =
            EngineSnapshot.BUCKET_BOUNDS_NS.stream().mapToLong(Long::longValue).toArray();

    private final long[] completed = new long[Operation.COUNT];
    private final long[] failed = new long[Operation.COUNT];
    private final long[] bytes = new long[Operation.COUNT];
    private final long[] totalNs = new long[Operation.COUNT];
    private final long[][] buckets = new long[Operation.COUNT][BOUNDS_NS.length + 1];

    void completed(int operation, long callBytes, long durationNs) {
        completed[operation]++;
        bytes[operation] += callBytes;
        totalNs[operation] += durationNs;
        int bucket = 0;
        while (bucket < BOUNDS_NS.length && durationNs > BOUNDS_NS[bucket]) {
            bucket++;
        }
        buckets[operation][bucket]++;
    }

    void failed(int operation) {
        failed[operation]++;
    }

    /** Only the operations that were used. */
    public List<EngineSnapshot.Calls> totals() {
        return IntStream.range(0, Operation.COUNT)
                .filter(operation -> completed[operation] + failed[operation] > 0)
                .mapToObj(operation -> new EngineSnapshot.Calls(
                        Operation.label(operation),
                        completed[operation],
                        failed[operation],
                        bytes[operation],
                        totalNs[operation],
                        Arrays.stream(buckets[operation]).boxed().toList()))
                .toList();
    }
}
