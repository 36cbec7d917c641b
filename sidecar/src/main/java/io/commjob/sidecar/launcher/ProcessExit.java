package io.commjob.sidecar.launcher;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How one of the launcher's processes ended.
 *
 * @param process its index in the pod, or {@link #WHOLE_POD}
 * @param number the signal if it was killed, and otherwise the exit code
 */
public record ProcessExit(int process, boolean killed, int number, String stderr) implements LauncherEvent {
    /** The one process that starts all of a pod's ranks itself. */
    public static final int WHOLE_POD = -1;

    private static final List<String> SIGNALS = List.of(
            "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM",
            "TERM");

    public boolean failed() {
        return number != 0;
    }

    public int shellCode() {
        return killed ? 128 + number : number;
    }

    public @Nullable String signal() {
        if (!killed) {
            return null;
        }
        return number >= 1 && number <= SIGNALS.size() ? "SIG" + SIGNALS.get(number - 1) : "signal " + number;
    }

    /** Such as "exited with code 1". */
    public String describe() {
        return killed ? "was killed by " + signal() : "exited with code " + number;
    }
}
