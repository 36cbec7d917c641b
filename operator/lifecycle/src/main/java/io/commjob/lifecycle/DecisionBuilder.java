package io.commjob.lifecycle;

import io.commjob.control.settings.Place;
import io.commjob.crds.CommJobStatus;
import io.commjob.lifecycle.plan.PodPlan;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Collects the actions of a {@link Decision}. */
final class DecisionBuilder {
    private final Instant now;
    private final Map<String, PodState> delete = new LinkedHashMap<>();
    private @Nullable Instant wakeAt;

    String stderr = "";
    List<PodState> recipients = List.of();
    Map<Integer, Place> places = Map.of();
    List<PodState> finished = List.of();
    List<PodPlan> create = List.of();
    List<PodState> stop = List.of();
    boolean deleteJob;

    @Nullable PodState coordinator;

    DecisionBuilder(Instant now) {
        this.now = now;
    }

    void delete(List<PodState> pods) {
        pods.stream().filter(pod -> !pod.terminating()).forEach(pod -> delete.put(pod.name(), pod));
    }

    boolean deletes(PodState pod) {
        return delete.containsKey(pod.name());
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
        List<PodState> deleted = List.copyOf(delete.values());
        return new Decision(
                status,
                events,
                stderr,
                coordinator,
                recipients,
                places,
                finished,
                create,
                deleted,
                stop,
                deleteJob,
                wakeAt);
    }
}
