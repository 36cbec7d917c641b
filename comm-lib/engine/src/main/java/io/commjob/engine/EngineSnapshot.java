package io.commjob.engine;

import io.commjob.engine.transport.Lane;
import java.util.List;

/** An engine's state at one moment. Counters start at 0 with each attempt. */
public record EngineSnapshot(
        List<Rank> ranks, List<Calls> calls, List<Lane> lanes, long bytesSent, long bytesReceived) {
    /**
     * One rank of this pod.
     *
     * @param attached whether it has opened a session in this attempt
     * @param currentCall its longest-waiting call, such as "allreduce #7 on world", or an empty text
     * @param lastCall the last call that it made, or an empty text
     */
    public record Rank(
            int rank, boolean attached, long arenaBytesUsed, String currentCall, long waitedMs, String lastCall) {}

    /** The totals of one operation, such as "allreduce" or "send", over this pod's ranks. */
    public record Calls(String operation, long completed, long failed, long bytes, long totalNs) {}
}
