package io.commjob.sidecar.coordinator;

import io.commjob.control.protocol.Message.ReportRequest.Depth;
import io.commjob.control.status.AttemptStatus.Stall;
import io.commjob.control.status.Cause;
import io.commjob.sidecar.support.Log;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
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
    private final @Nullable Duration timeout;
    private final Runnable onChange;
    private final Consumer<Cause> onTimeout;
    private WaitGraph graph = new WaitGraph(List.of());
    private WaitGraph.@Nullable Finding finding;
    private String ncclVerdict = "";
    private boolean collecting;
    private int ticksToSkip;
    private int quietTicks;
    private int failedTicks;

    StallDetector(
            ReportCollector reports,
            Duration threshold,
            @Nullable Duration timeout,
            Runnable onChange,
            Consumer<Cause> onTimeout) {
        this.timeout = timeout;
        this.onTimeout = onTimeout;
        this.reports = reports;
        this.threshold = threshold;
        this.onChange = onChange;
    }

    @Nullable Stall stall() {
        if (finding == null || ncclVerdict.isEmpty()) {
            return finding == null ? null : finding.stall();
        }
        return new Stall(
                finding.stall().message() + "; NCCL reports: " + ncclVerdict,
                finding.stall().ranks());
    }

    int blockerOf(int rank) {
        return graph.blockerOf(rank);
    }

    void tick(Collection<JoinedPod> pods) {
        if (pods.stream().allMatch(pod -> pod.longestWaitMs() < threshold.toMillis())) {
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
            ticksToSkip = pods.size() / PODS_PER_TICK;
            quietTicks = 0;
            failedTicks = 0;
            collect(pods, finding == null);
        }
    }

    /** Stacks cost the ranks something, so they are asked where they stand only when the message is to change. */
    private void collect(Collection<JoinedPod> pods, boolean locate) {
        collecting = true;
        reports.collect(pods, 0, locate ? Depth.WHEREABOUTS : null, result -> {
            collecting = false;
            // With a pod missing the waits could lead to the wrong rank, and its heartbeats expire soon anyway.
            if (result.silent().isEmpty() && !analyze(result, locate)) {
                collect(pods, true);
            }
        });
    }

    /** Returns false if it needs the ranks' whereabouts. */
    private boolean analyze(ReportCollector.Result result, boolean located) {
        WaitGraph seen = new WaitGraph(result.pods());
        WaitGraph.Finding found = seen.longestWait(threshold).orElse(null);
        if (found == null) {
            return true;
        }
        graph = seen;
        boolean timedOut = timeout != null && found.waitedMs() >= timeout.toMillis();
        String verdict = result.ncclVerdict().orElse(ncclVerdict);
        if (!timedOut && isReported(found) && verdict.equals(ncclVerdict)) {
            return true;
        }
        if (located) {
            ncclVerdict = verdict;
            update(found);
            if (timedOut) {
                onTimeout.accept(seen.causeOf(Objects.requireNonNull(stall())));
            }
        }
        return located;
    }

    /** Each change is a write to the API server, so the same stall is reworded only when its wait has doubled. */
    private boolean isReported(WaitGraph.Finding found) {
        return finding != null
                && found.call().equals(finding.call())
                && found.stall().ranks().equals(finding.stall().ranks())
                && found.waitedMs() < 2 * finding.waitedMs();
    }

    private void update(WaitGraph.@Nullable Finding found) {
        if (found != null || finding != null) {
            finding = found;
            ncclVerdict = found == null ? "" : ncclVerdict;
            Stall stall = stall();
            Log.warn(stall == null ? "the job is no longer stalled" : "stalled: " + stall.message());
            onChange.run();
        }
    }
}
