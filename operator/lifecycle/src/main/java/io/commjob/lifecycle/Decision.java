package io.commjob.lifecycle;

import io.commjob.crds.CommJobStatus;
import io.commjob.lifecycle.plan.PodPlan;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What to do. The status must be recorded first, and the rest done only if that succeeded. Doing it twice is harmless.
 *
 * @param events what to announce, once the status is recorded
 * @param order what the recipients must be told, or null to leave their orders as they are
 * @param create the pods to create, each named {@code name(status.attempt())}
 * @param stop pods whose containers must stop, but whose logs are to stay
 * @param deleteJob whether the job has outlived its time to live
 * @param wakeAt when to decide again even if nothing changes
 */
public record Decision(
        CommJobStatus status,
        List<Event> events,
        @Nullable Command order,
        List<PodState> recipients,
        List<PodPlan> create,
        List<PodState> delete,
        List<PodState> stop,
        boolean deleteJob,
        @Nullable Instant wakeAt) {

    /** An order for the pods. */
    public sealed interface Command {}

    /** Run this attempt, meeting at the coordinator's pod. */
    public record Run(int attempt, PodState coordinator) implements Command {}

    /** End any attempt and exit. */
    public record Finish() implements Command {}

    /** A change worth telling the user. */
    public record Event(boolean warning, String reason, String message) {}
}
