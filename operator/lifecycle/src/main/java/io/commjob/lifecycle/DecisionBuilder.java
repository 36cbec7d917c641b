package io.commjob.lifecycle;

import io.commjob.crds.CommJobStatus;
import io.commjob.lifecycle.plan.PodPlan;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Collects the actions of a {@link Decision}. */
final class DecisionBuilder {
    private final Instant now;
    private final List<PodPlan> create = new ArrayList<>();
    private final Map<String, PodState> delete = new LinkedHashMap<>();
    private final List<PodState> stop = new ArrayList<>();
    private List<PodState> recipients = List.of();
    private Decision.@Nullable Command order;
    private boolean deleteJob;
    private @Nullable Instant wakeAt;
    String stderr = "";

    DecisionBuilder(Instant now) {
        this.now = now;
    }

    void order(Decision.Command command, List<PodState> pods) {
        order = command;
        recipients = pods;
    }

    void create(List<PodPlan> pods) {
        create.addAll(pods);
    }

    void delete(List<PodState> pods) {
        pods.stream().filter(pod -> !pod.terminating()).forEach(pod -> delete.put(pod.name(), pod));
    }

    void stop(List<PodState> pods) {
        stop.addAll(pods);
    }

    void deleteJob() {
        deleteJob = true;
    }

    /** Whether the time has been reached. If not, the decision asks to be woken then. */
    boolean isDue(Instant time) {
        wakeAt(time);
        return !now.isBefore(time);
    }

    void wakeAt(Instant time) {
        if (time.isAfter(now) && (wakeAt == null || time.isBefore(wakeAt))) {
            wakeAt = time;
        }
    }

    Decision build(CommJobStatus status, List<Decision.Event> events) {
        return new Decision(
                status,
                events,
                stderr,
                order,
                recipients,
                List.copyOf(create),
                List.copyOf(delete.values()),
                List.copyOf(stop),
                deleteJob,
                wakeAt);
    }
}
