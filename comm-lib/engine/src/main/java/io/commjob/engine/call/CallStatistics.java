package io.commjob.engine.call;

import io.commjob.channel.CallLog;
import io.commjob.channel.Fields;
import io.commjob.engine.api.EngineSnapshot;
import io.commjob.engine.base.Operation;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Totals for each operation. */
public final class CallStatistics {

    private final long[] completed = new long[Operation.COUNT];
    private final long[] failed = new long[Operation.COUNT];
    private final long[] bytes = new long[Operation.COUNT];
    private final long[] totalNs = new long[Operation.COUNT];
    private final long[][] buckets = new long[Operation.COUNT][CallLog.BUCKETS];

    void completed(int operation, long callBytes, long durationNs) {
        completed[operation]++;
        bytes[operation] += callBytes;
        totalNs[operation] += durationNs;
        buckets[operation][CallLog.bucketOf(durationNs)]++;
    }

    void addLogged(int kind, Fields growth) {
        bytes[kind] += growth.getLong(CallLog.TOTAL_BYTES_AT);
        totalNs[kind] += growth.getLong(CallLog.TOTAL_NS_AT);
        for (int bucket = 0; bucket < CallLog.BUCKETS; bucket++) {
            long calls = growth.getLong(CallLog.BUCKETS_AT + bucket * Long.BYTES);
            buckets[kind][bucket] += calls;
            completed[kind] += calls;
        }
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
