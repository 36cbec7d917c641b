package io.commjob.control;

import java.util.List;

/**
 * What the ranks are doing, collected when someone asks.
 *
 * @param silent the names of the pods that did not answer in time
 */
public record JobReport(String jobName, AttemptStatus status, List<Pod> pods, List<String> silent) {
    /**
     * One pod's part.
     *
     * @param waits how long this pod's ranks have waited for each rank of the job, the longest first
     */
    public record Pod(int index, String name, String node, List<String> lanes, List<Rank> ranks, List<Wait> waits) {}

    /**
     * One rank.
     *
     * @param exit how it ended, such as "exited with code 0", or an empty text while it lives
     * @param currentCall its longest-waiting call, such as "allreduce #7 on world", or an empty text
     * @param waitingFor the ranks that this call needs next
     * @param recentCalls oldest first, and only if they were asked for
     */
    public record Rank(
            int rank,
            boolean attached,
            String exit,
            String currentCall,
            long waitedMs,
            List<Integer> waitingFor,
            String lastCall,
            List<Call> recentCalls) {}

    /** The total time spent waiting for one rank. */
    public record Wait(int rank, long micros) {}

    /**
     * One recorded call.
     *
     * @param name such as "allreduce #7 on world"
     * @param startMicros since 1970, by its node's clock
     * @param outcome "ok", "failed" or "pending"
     */
    public record Call(String name, long bytes, long startMicros, long micros, String outcome) {}
}
