package io.commjob.cli.run;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.commjob.control.status.CollectiveBytes;
import io.commjob.crds.CommJobStatus;
import io.commjob.crds.CommJobStatus.Condition;
import io.commjob.crds.Phase;
import io.commjob.lifecycle.Decision;
import io.commjob.lifecycle.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Prints what {@code kubectl describe} would show: the transport, warnings, restarts and the failure. */
final class StatusPrinter {
    private static final Duration LONG_WAIT = Duration.ofSeconds(5);

    private static final Set<String> ANNOUNCED = Set.of(Reason.RESIZING.text(), Reason.ROLES_COMPLETED.text());

    private final Console console;
    private final Map<String, String> printed = new HashMap<>();
    private int attempt;
    private Instant waitingSince = Instant.now();

    StatusPrinter(Console console) {
        this.console = console;
    }

    void observe(CommJobStatus status, List<Decision.Event> events) {
        events.stream()
                .filter(event -> ANNOUNCED.contains(event.reason()))
                .forEach(event -> console.message(event.message()));
        status.condition("SeparateWorlds")
                .filter(Condition::holds)
                .ifPresent(worlds -> printIfChanged("warning", worlds.message()));
        // Until the end, "no rank attached" may only mean that the app is still loading.
        Condition degraded = status.condition("Degraded").orElse(null);
        boolean unattached = degraded != null && degraded.reason().equals(Reason.NO_RANK_ATTACHED.text());
        if (status.transport() != null && (!unattached || status.phase() == Phase.SUCCEEDED)) {
            printIfChanged("transport", status.transport());
        }
        if (degraded != null && degraded.holds()) {
            printIfChanged("degraded", degraded.message());
        }
        CommJobStatus.MpiStatus mpi = status.mpi();
        if (mpi != null) {
            printIfChanged("MPI collectives", new CollectiveBytes(mpi.sidecarBytes(), mpi.libraryBytes()).describe());
        }
        status.condition("Stalled").ifPresent(stalled -> {
            if (stalled.holds()) {
                printIfChanged("stalled", stalled.message());
            } else if (printed.remove("stalled") != null && status.phase() == Phase.RUNNING) {
                console.message("no longer stalled");
            }
        });
        CommJobStatus.Failure failure = status.lastFailure();
        if (status.attempt() > attempt && failure != null && failure.attempt() >= attempt) {
            console.message("attempt " + failure.attempt() + " failed: " + failure.message());
            console.message("restarting as attempt " + status.attempt());
        }
        attempt = status.attempt();
        if (status.phase() == Phase.RUNNING) {
            beginWait();
        } else if (!requireNonNull(status.phase()).terminal()) {
            waitingFor(requireNonNullElse(status.message(), "").replaceFirst("^waiting ", ""));
        }
    }

    void beginWait() {
        waitingSince = Instant.now();
        printed.remove("waiting");
    }

    /** Says whom the job waits for, if the wait has become long. */
    void waitingFor(String what) {
        if (Instant.now().isAfter(waitingSince.plus(LONG_WAIT))) {
            printIfChanged("waiting", what);
        }
    }

    /** Prints why the job failed, if it did, and returns the exit code. */
    int printOutcome(Decision last) {
        CommJobStatus status = last.status();
        if (status.phase() == Phase.SUCCEEDED) {
            return 0;
        }
        CommJobStatus.Failure failure = status.lastFailure();
        if (failure == null || failure.attempt() != status.attempt()) {
            console.message("the job failed: " + status.message());
            return 1;
        }
        console.message("the job failed: " + status.message() + "\n" + last.stderr());
        return failure.exitCode() == null || failure.exitCode() == 0 ? 1 : failure.exitCode();
    }

    private void printIfChanged(String topic, String text) {
        if (!text.equals(printed.put(topic, text))) {
            console.message(topic + ": " + text);
        }
    }
}
