package io.commjob.engine;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Totals for each operation. */
final class Statistics {
    private static final int BOUNDS = 13;
    private static final long FIRST_BOUND_NS = 4_000;

    private final long[] completed = new long[Operation.COUNT];
    private final long[] failed = new long[Operation.COUNT];
    private final long[] bytes = new long[Operation.COUNT];
    private final long[] totalNs = new long[Operation.COUNT];
    private final long[][] buckets = new long[Operation.COUNT][BOUNDS + 1];

    static List<Long> bucketBoundsNs() {
        return IntStream.range(0, BOUNDS).mapToObj(Statistics::boundNs).toList();
    }

    void completed(int operation, long callBytes, long durationNs) {
        completed[operation]++;
        bytes[operation] += callBytes;
        totalNs[operation] += durationNs;
        int bucket = 0;
        while (bucket < BOUNDS && durationNs > boundNs(bucket)) {
            bucket++;
        }
        buckets[operation][bucket]++;
    }

    void failed(int operation) {
        failed[operation]++;
    }

    /** Only the operations that were used. */
    List<EngineSnapshot.Calls> totals() {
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

    private static long boundNs(int bucket) {
        return FIRST_BOUND_NS << (2 * bucket);
    }
}
