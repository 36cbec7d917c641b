package io.commjob.sidecar.launcher;

import io.commjob.control.settings.PodShape;
import java.time.Duration;
import java.util.function.Consumer;

/** What starts and stops the pod's ranks. */
public interface Launcher {
    /** Passes each event to the consumer, from any thread. */
    void listen(Consumer<LauncherEvent> consumer);

    void run(int attempt, String masterAddress, Duration grace, PodShape shape);

    /** Runs the node check's command in place of the ranks. */
    default void check(int attempt, String masterAddress, Duration grace, PodShape shape) {}

    /** The ranks get SIGTERM after the delay, and SIGKILL after their grace period. */
    void stop(Duration delay);

    /** Prints one short line among the app's standard error. */
    default void warn(String text) {}

    /** Lets the pod end. */
    void finish();

    /** Asks for a {@link LauncherEvent.State#ALIVE}. */
    void ping();

    /** Drops a launcher that does not answer. If it resumes, it stops its ranks and connects again. */
    void disconnect();
}
