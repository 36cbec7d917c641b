package io.commjob.lifecycle;

import static java.util.Objects.requireNonNullElse;

import io.commjob.control.status.CollectiveBytes;
import io.commjob.control.support.Text;
import io.commjob.crds.CommJobStatus;
import io.commjob.crds.CommJobStatus.Condition;
import io.commjob.crds.Phase;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Builds the next status. It keeps the conditions consistent with the phase, and collects the Events. */
final class StatusBuilder {
    private static final int MAX_MESSAGE_CHARS = 4096;
    private static final String MISSING = "ResourceMissing";
    private static final String SEPARATE_WORLDS = "SeparateWorlds";

    private final Instant now;
    private final long generation;
    private final Map<String, Condition> conditions = new LinkedHashMap<>();
    private final List<Decision.Event> events = new ArrayList<>();
    private String reason = "";
    private String message = "";

    Phase phase = Phase.PENDING;
    int attempt;
    int restarts;
    int disruptions;

    @Nullable String transport;

    @Nullable Instant startTime;

    @Nullable Instant attemptStartTime;

    @Nullable Instant completionTime;

    CommJobStatus.@Nullable Failure lastFailure;
    CommJobStatus.@Nullable Assignment assigned;
    CommJobStatus.@Nullable Membership membership;

    @Nullable List<CommJobStatus.NodeStatus> nodes;

    private CommJobStatus.@Nullable MpiStatus mpi;

    StatusBuilder(@Nullable CommJobStatus recorded, long generation, Instant now) {
        this.now = now;
        this.generation = generation;
        if (recorded != null) {
            phase = requireNonNullElse(recorded.phase(), Phase.PENDING);
            reason = requireNonNullElse(recorded.reason(), "");
            message = requireNonNullElse(recorded.message(), "");
            attempt = recorded.attempt();
            restarts = recorded.restarts();
            disruptions = recorded.disruptions();
            transport = recorded.transport();
            startTime = instant(recorded.startTime());
            attemptStartTime = instant(recorded.attemptStartTime());
            completionTime = instant(recorded.completionTime());
            lastFailure = recorded.lastFailure();
            assigned = recorded.assigned();
            mpi = recorded.mpi();
            requireNonNullElse(recorded.conditions(), List.<Condition>of()).forEach(c -> conditions.put(c.type(), c));
        }
    }

    String message() {
        return message;
    }

    /** Changes the reason and the message, but not the phase. */
    void explain(Reason why, String text) {
        enter(phase, why.text(), text);
    }

    void enter(Phase next, String why, String text) {
        phase = next;
        reason = why;
        message = clip(text);
        set("Running", next == Phase.RUNNING, reason, message);
        if (next.terminal()) {
            completionTime = now;
            set(next.text(), true, reason, message);
        }
        if (next != Phase.RUNNING && conditions.containsKey("Stalled")) {
            clearStall();
        }
    }

    /** Enters a phase, with an event unless the job was already there for this reason. */
    void enterWithEvent(Phase next, Reason why, String text, boolean warning) {
        if (phase != next || !reason.equals(why.text())) {
            event(warning, why.text(), text);
        }
        enter(next, why.text(), text);
    }

    void fail(Reason why, String text) {
        enterWithEvent(Phase.FAILED, why, text, true);
    }

    void event(boolean warning, String why, String text) {
        events.add(new Decision.Event(warning, why, clip(text)));
    }

    void recordFailure(AttemptFailure failure) {
        String text = failure.stderr().isBlank()
                ? failure.message()
                : failure.message() + "\n" + failure.stderr().stripTrailing();
        lastFailure = new CommJobStatus.Failure(
                attempt,
                failure.reason(),
                clip(text),
                now.toString(),
                failure.pod(),
                failure.rank(),
                failure.exitCode());
    }

    void suspended(boolean holds) {
        set("Suspended", holds, (holds ? Reason.SUSPENDED : Reason.RESUMED).text(), "runPolicy.suspend is " + holds);
    }

    /** Sets the transport, the MPI totals and the Degraded and Stalled conditions from the sidecars' report. */
    void observe(Report report, boolean severalPods) {
        if (!report.lanes().isEmpty()) {
            transport = clip(String.join(",", report.lanes()));
        } else if (!report.attached()) {
            transport = "none (no rank attached)";
        } else if (!severalPods) {
            transport = "shared memory";
        } else {
            transport = null;
        }
        if (!report.attached() && report.lanes().isEmpty()) {
            set("Degraded", false, Reason.NO_RANK_ATTACHED.text(), "no rank has opened a session with its sidecar");
        } else if (report.degraded() != null) {
            raise("Degraded", Reason.RDMA_UNAVAILABLE, report.degraded());
        } else {
            set("Degraded", false, Reason.AS_REQUESTED.text(), "the requested transport is in use");
        }
        CollectiveBytes bytes = report.collectiveBytes();
        if (bytes != null) {
            mpi = new CommJobStatus.MpiStatus(bytes.sidecar(), bytes.library());
        }
        if (report.stall() != null && report.state() == Report.State.RUNNING) {
            raise("Stalled", Reason.CALL_WAITING, report.stall());
        } else {
            clearStall();
        }
    }

    void observeWorlds(Report report) {
        if (report.separateWorlds() != null) {
            raise(SEPARATE_WORLDS, Reason.NO_COMMON_WORLD, report.separateWorlds());
        } else if (holds(SEPARATE_WORLDS) && report.state() == Report.State.RUNNING) {
            set(SEPARATE_WORLDS, false, Reason.ONE_WORLD.text(), "no rank is known to train alone");
        }
    }

    /** Sets the ResourceMissing condition, if something that the job needs was deleted and cannot be restored. */
    void observeMissing(@Nullable Obstacle obstacle) {
        if (obstacle != null && obstacle.reason() == Reason.RESTORE_REFUSED) {
            raise(MISSING, obstacle.reason(), obstacle.message());
        } else if (holds(MISSING)) {
            set(MISSING, false, Reason.RESTORED.text(), "the job has all that it needs");
        }
    }

    boolean hasOldSecret(PodState pod) {
        return assigned != null && pod.attempt() < requireNonNullElse(assigned.minPodAttempt(), 0);
    }

    private void clearStall() {
        set("Stalled", false, Reason.NO_CALL_WAITING.text(), "no call is stalled");
    }

    private void raise(String type, Reason why, String text) {
        if (!holds(type)) {
            event(true, type, text);
        }
        set(type, true, why.text(), clip(text));
    }

    private void set(String type, boolean holds, String why, String text) {
        Condition old = conditions.get(type);
        String since = old != null && old.holds() == holds
                ? old.lastTransitionTime()
                : now.truncatedTo(ChronoUnit.SECONDS).toString();
        conditions.put(type, new Condition(type, holds ? "True" : "False", why, text, since, generation));
    }

    List<Decision.Event> events() {
        return List.copyOf(events);
    }

    CommJobStatus build(int ranks, @Nullable List<CommJobStatus.RoleStatus> roles) {
        // kubectl wait ignores a condition whose observedGeneration is out of date.
        List<Condition> current = conditions.values().stream()
                .map(c -> new Condition(
                        c.type(), c.status(), c.reason(), c.message(), c.lastTransitionTime(), generation))
                .toList();
        return new CommJobStatus(
                phase,
                reason,
                message,
                attempt,
                restarts,
                ranks,
                transport,
                text(startTime),
                text(attemptStartTime),
                text(completionTime),
                lastFailure,
                roles,
                current,
                generation,
                assigned,
                disruptions,
                warning(),
                mpi,
                membership,
                nodes);
    }

    private @Nullable String warning() {
        String holding = Stream.of("Stalled", "Degraded", SEPARATE_WORLDS, MISSING)
                .filter(this::holds)
                .collect(Collectors.joining(","));
        return holding.isEmpty() ? null : holding;
    }

    private boolean holds(String type) {
        Condition condition = conditions.get(type);
        return condition != null && condition.holds();
    }

    private static String clip(String text) {
        return Text.clip(text, MAX_MESSAGE_CHARS);
    }

    static @Nullable Instant instant(@Nullable String text) {
        return text == null ? null : Instant.parse(text);
    }

    static @Nullable String text(@Nullable Instant time) {
        return time == null ? null : time.toString();
    }
}
