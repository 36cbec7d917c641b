package io.commjob.cli.run;

import io.commjob.crds.CommJobStatus;
import io.commjob.crds.CommJobStatus.Condition;
import io.commjob.crds.Phase;
import io.commjob.lifecycle.Reason;
import java.util.HashMap;
import java.util.Map;

/** Tells on standard error what {@code kubectl describe} would show: the wire, warnings, restarts and the failure. */
final class StatusPrinter {
    private final Console console;
    private final Map<String, String> told = new HashMap<>();
    private int attempt;

    StatusPrinter(Console console) {
        this.console = console;
    }

    void observe(CommJobStatus status) {
        // Until the end, "no rank attached" may only mean that the app is still loading.
        boolean unattached = status.condition("Degraded")
                .filter(degraded -> degraded.reason().equals(Reason.NO_RANK_ATTACHED.text()))
                .isPresent();
        if (status.transport() != null && (!unattached || status.phase() == Phase.SUCCEEDED)) {
            tell("transport", status.transport());
        }
        status.condition("Degraded").filter(Condition::holds).ifPresent(held -> tell("degraded", held.message()));
        status.condition("Stalled").ifPresent(stalled -> {
            if (stalled.holds()) {
                tell("stalled", stalled.message());
            } else if (told.remove("stalled") != null && status.phase() == Phase.RUNNING) {
                console.say("no longer stalled");
            }
        });
        CommJobStatus.Failure failure = status.lastFailure();
        if (status.attempt() > attempt && failure != null) {
            console.say("attempt " + failure.attempt() + " failed: " + failure.message());
            console.say("restarting as attempt " + status.attempt());
        }
        attempt = status.attempt();
    }

    /** Says why the job failed, if it did, and returns the exit code. */
    int conclude(CommJobStatus status) {
        if (status.phase() == Phase.SUCCEEDED) {
            return 0;
        }
        CommJobStatus.Failure failure = status.lastFailure();
        if (failure == null || failure.attempt() != status.attempt()) {
            console.say("the job failed: " + status.message());
            return 1;
        }
        String lastLines = failure.message().replaceFirst("^[^\n]*", "");
        console.say("the job failed: "
                + String.valueOf(status.message()).lines().findFirst().orElse("") + lastLines);
        return failure.exitCode() == null || failure.exitCode() == 0 ? 1 : failure.exitCode();
    }

    private void tell(String topic, String news) {
        if (!news.equals(told.put(topic, news))) {
            console.say(topic + ": " + news);
        }
    }
}
