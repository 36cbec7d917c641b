package io.commjob.sidecar.pod;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How one of the launcher's processes ended.
 *
 * @param process its index in the pod, or {@link #WHOLE_POD}
 * @param number the signal if it was killed, and otherwise the exit code
 */
record Exit(int process, boolean killed, int number, String stderr) {
    /** The one process that starts all of a pod's ranks itself. */
    static final int WHOLE_POD = -1;

    private static final List<String> SIGNALS = List.of(
            "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM",
            "TERM");

    boolean failed() {
        return number != 0;
    }

    int shellCode() {
        return killed ? 128 + number : number;
    }

    @Nullable
    String signal() {
        if (!killed) {
            return null;
        }
        return number >= 1 && number <= SIGNALS.size() ? "SIG" + SIGNALS.get(number - 1) : "signal " + number;
    }

    /** Words that follow the rank's name. */
    String how() {
        return killed ? "was killed by " + signal() : "exited with code " + number;
    }
}
