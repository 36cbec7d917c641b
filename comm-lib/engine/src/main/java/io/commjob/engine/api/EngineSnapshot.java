package io.commjob.engine.api;

import io.commjob.channel.CallLog;
import java.util.List;
import java.util.stream.IntStream;

/** An engine's state at one moment. Counters start at 0 with each attempt, and all ranks are the job's. */
public record EngineSnapshot(List<Rank> ranks, List<Calls> calls, List<Lane> lanes, List<Traffic> traffic, Load load) {
    /** The upper bounds of {@link Calls#buckets}: from 4 microseconds to 67 seconds, in steps of four. */
    public static final List<Long> BUCKET_BOUNDS_NS = IntStream.range(0, CallLog.BUCKETS - 1)
            .mapToObj(bucket -> (long) CallLog.FIRST_BUCKET_NS << (2 * bucket))
            .toList();

    /**
     * One rank of this pod.
     *
     * @param attached whether it has opened a session in this attempt
     * @param currentCall the call that has gone longest without progress, such as "allreduce #7 on world", or ""
     * @param inCollective whether that call is a collective
     * @param waitedMs how long it has made no progress
     * @param waitingFor the ranks that the call needs next, at most 256; none for a receive from any rank
     * @param lastCall the last call that it made, or ""
     * @param lastCallFailed whether the call that ended last has failed
     * @param waitedNs all its time in collectives; over the same calls, the rank with the least is the straggler
     */
    public record Rank(
            int rank,
            boolean attached,
            long arenaBytesUsed,
            String currentCall,
            boolean inCollective,
            long waitedMs,
            List<Integer> waitingFor,
            String lastCall,
            boolean lastCallFailed,
            long waitedNs) {}

    /**
     * The totals of one operation, such as "allreduce" or "send", over this pod's ranks.
     *
     * @param buckets completed calls by duration, not cumulative; the last has no bound
     */
    public record Calls(String operation, long completed, long failed, long bytes, long totalNs, List<Long> buckets) {}

    /** The bytes exchanged with one other pod. */
    public record Traffic(int pod, long bytesSent, long bytesReceived) {}

    /**
     * How long the engine's threads have worked, as opposed to polled or slept.
     *
     * @param reducerBusyNs summed over the reducer threads
     * @param reducers how many of those it may start
     */
    public record Load(long engineBusyNs, long reducerBusyNs, int reducers) {
        public static final Load NONE = new Load(0, 0, 0);
    }
}
