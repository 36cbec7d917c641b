package io.commjob.lifecycle;

import io.commjob.control.settings.Order;
import io.commjob.control.settings.Place;
import io.commjob.crds.CommJobStatus;
import io.commjob.lifecycle.plan.PodPlan;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What to do. The status must be recorded first, and the rest done only if that succeeded. Doing it twice is harmless.
 *
 * @param events the Events to emit once the status is recorded
 * @param stderr the failed rank's last lines, if this decision ends an attempt, or an empty string
 * @param coordinator the coordinator's pod while an attempt is to run, and otherwise null
 * @param recipients the pods that must get the {@link #order}
 * @param places in a flexible job, the place of each pod of the attempt, by its index
 * @param finished the pods of roles that have finished while the job goes on, which must be told so
 * @param create the pods to create, each named {@code name(status)}
 * @param stop pods whose containers must stop, but whose logs are to stay
 * @param deleteJob whether the job's ttlSecondsAfterFinished has passed
 * @param wakeAt when to decide again even if nothing changes
 */
public record Decision(
        CommJobStatus status,
        List<Event> events,
        String stderr,
        @Nullable PodState coordinator,
        List<PodState> recipients,
        Map<Integer, Place> places,
        List<PodState> finished,
        List<PodPlan> create,
        List<PodState> delete,
        List<PodState> stop,
        boolean deleteJob,
        @Nullable Instant wakeAt) {

    /** The order to run the attempt, if it has a coordinator, or else to finish. */
    public Order order(int controlPort) {
        return coordinator == null
                ? new Order.Finish()
                : new Order.Run(status.attempt(), coordinator.address(), controlPort);
    }

    /** The order for one pod: with its place, and with the exit of an app that has no launcher to report it. */
    public Order orderFor(PodState pod, int controlPort) {
        Order order = order(controlPort);
        return order instanceof Order.Run run
                ? new Order.Run(
                        run.attempt(),
                        run.host(),
                        run.port(),
                        pod.end() == null ? null : pod.end().exitCode(),
                        places.get(pod.index()))
                : order;
    }

    /** A change that is shown to the user as a Kubernetes Event. */
    public record Event(boolean warning, String reason, String message) {}
}
