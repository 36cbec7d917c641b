package io.commjob.sidecar.coordinator;

import io.commjob.control.status.AttemptStatus.Stall;
import io.commjob.sidecar.support.Log;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Collects the pods' reports once a heartbeat shows a long wait, and explains the stall. A healthy job costs nothing. */
final class StallDetector {
    /** Collecting costs in proportion to the number of pods, so a large job skips ticks. */
    private static final int PODS_PER_TICK = 256;

    /** A call that times out stops waiting before its rank exits, so the wait graph is kept for a while. */
    private static final int GRAPH_RETENTION_TICKS = 5;

    /** A stall that ends in a time-out has not cleared, unless the app carries on for this long. */
    private static final int MAX_FAILED_TICKS = 30;

    private final ReportCollector reports;
    private final Duration threshold;
    private final Runnable onChange;
    private WaitGraph graph = new WaitGraph(List.of());
    private WaitGraph.@Nullable Finding finding;
    private boolean collecting;
    private int ticksToSkip;
    private int quietTicks;
    private int failedTicks;

    StallDetector(ReportCollector reports, Duration threshold, Runnable onChange) {
        this.reports = reports;
        this.threshold = threshold;
        this.onChange = onChange;
    }

    @Nullable Stall stall() {
        return finding == null ? null : finding.stall();
    }

    int blockerOf(int rank) {
        return graph.blockerOf(rank);
    }

    void tick(Collection<JoinedPod> pods) {
        if (pods.stream().allMatch(pod -> pod.heartbeat.longestWaitMs() < threshold.toMillis())) {
            if (finding != null
                    && pods.stream().anyMatch(pod -> pod.heartbeat.callFailed())
                    && ++failedTicks < MAX_FAILED_TICKS) {
                return;
            }
            update(null);
            ticksToSkip = 0;
            if (++quietTicks == GRAPH_RETENTION_TICKS) {
                graph = new WaitGraph(List.of());
            }
        } else if (!collecting && ticksToSkip-- <= 0) {
            collecting = true;
            ticksToSkip = pods.size() / PODS_PER_TICK;
            quietTicks = 0;
            failedTicks = 0;
            reports.collect(pods, 0, this::analyze);
        }
    }

    private void analyze(ReportCollector.Result result) {
        collecting = false;
        // With a pod missing the waits could lead to the wrong rank, and its heartbeats expire soon anyway.
        if (result.silent().isEmpty()) {
            WaitGraph seen = new WaitGraph(result.pods());
            WaitGraph.Finding found = seen.longestWait(threshold).orElse(null);
            if (found != null) {
                graph = seen;
                update(found);
            }
        }
    }

    /** Each change is a write to the API server, so the same stall is reworded only when its wait has doubled. */
    private void update(WaitGraph.@Nullable Finding found) {
        boolean same = found == null
                ? finding == null
                : finding != null
                        && found.call().equals(finding.call())
                        && found.stall().ranks().equals(finding.stall().ranks())
                        && found.waitedMs() < 2 * finding.waitedMs();
        if (!same) {
            finding = found;
            Stall stall = stall();
            Log.warn(stall == null ? "the job is no longer stalled" : "stalled: " + stall.message());
            onChange.run();
        }
    }
}
