package io.commjob.sidecar.coordinator;

import io.commjob.control.status.AttemptStatus.Stall;
import io.commjob.sidecar.support.Log;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/** Looks into a wait once a heartbeat says that it has grown long. A healthy job is never surveyed. */
final class StallWatch {
    /** A survey costs in proportion to the job, so a large job gets one less often. */
    private static final int PODS_PER_TURN = 256;

    /** A call that times out stops waiting before its rank exits, so what was seen stays of use for some turns. */
    private static final int REMEMBERED_TURNS = 5;

    private final Survey survey;
    private final Duration threshold;
    private final Runnable onChange;
    private WaitGraph graph = new WaitGraph(List.of());
    private WaitGraph.@Nullable Finding finding;
    private boolean surveying;
    private int turnsToSkip;
    private int quietTurns;

    StallWatch(Survey survey, Duration threshold, Runnable onChange) {
        this.survey = survey;
        this.threshold = threshold;
        this.onChange = onChange;
    }

    @Nullable
    Stall stall() {
        return finding == null ? null : finding.stall();
    }

    IntUnaryOperator behind() {
        return graph::behind;
    }

    void turn(Collection<Seat> seats) {
        if (seats.stream().allMatch(seat -> seat.heartbeat.longestWaitMs() < threshold.toMillis())) {
            update(null);
            turnsToSkip = 0;
            if (++quietTurns == REMEMBERED_TURNS) {
                graph = new WaitGraph(List.of());
            }
        } else if (!surveying && turnsToSkip-- <= 0) {
            surveying = true;
            turnsToSkip = seats.size() / PODS_PER_TURN;
            quietTurns = 0;
            survey.ask(seats, 0, this::examine);
        }
    }

    private void examine(Survey.Result result) {
        surveying = false;
        // With a pod missing the waits could lead to the wrong rank, and its silence is dealt with soon anyway.
        if (result.silent().isEmpty()) {
            WaitGraph seen = new WaitGraph(result.pods());
            WaitGraph.Finding found = seen.longestWait(threshold).orElse(null);
            if (found != null) {
                graph = seen;
            }
            update(found);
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
            Log.warn(
                    found == null
                            ? "the job is no longer stalled"
                            : "stalled: " + found.stall().message());
            onChange.run();
        }
    }
}
