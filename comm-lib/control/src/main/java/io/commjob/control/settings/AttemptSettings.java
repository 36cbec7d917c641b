package io.commjob.control.settings;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How a sidecar's attempts begin and end.
 *
 * @param flexible whether each order gives the pod its {@link Place}; the shape in the settings is then only a guess
 * @param stallTimeout a call that has waited this long ends the attempt
 * @param checkTimeout present if the nodes are checked: how long the user's command may take
 */
public record AttemptSettings(
        boolean flexible,
        @Nullable Duration stallTimeout,
        @Nullable Duration checkTimeout,
        boolean checkCommand,
        boolean checkLinks) {
    public static final AttemptSettings DEFAULT = new AttemptSettings(false, null, null, false, false);

    private static final String FLEXIBLE = "COMMJOB_FLEXIBLE";
    private static final String STALL_LIMIT = "COMMJOB_STALL_LIMIT_MS";
    private static final String CHECK_TIMEOUT = "COMMJOB_CHECK_TIMEOUT_MS";
    private static final String CHECK_COMMAND = "COMMJOB_CHECK_COMMAND";
    private static final String CHECK_LINKS = "COMMJOB_CHECK_LINKS";

    /** A default has an empty value. */
    public Map<String, String> toEnvironment() {
        Map<String, String> out = new LinkedHashMap<>();
        out.put(FLEXIBLE, flexible ? "true" : "");
        out.put(STALL_LIMIT, stallTimeout == null ? "" : String.valueOf(stallTimeout.toMillis()));
        out.put(CHECK_TIMEOUT, checkTimeout == null ? "" : String.valueOf(checkTimeout.toMillis()));
        out.put(CHECK_COMMAND, checkCommand ? "true" : "");
        out.put(CHECK_LINKS, checkLinks ? "true" : "");
        return out;
    }

    static AttemptSettings read(EnvironmentReader in) {
        return new AttemptSettings(
                in.flag(FLEXIBLE, false),
                in.optional(STALL_LIMIT).isEmpty() ? null : in.millis(STALL_LIMIT, 1),
                in.optional(CHECK_TIMEOUT).isEmpty() ? null : in.millis(CHECK_TIMEOUT, 1),
                in.flag(CHECK_COMMAND, false),
                in.flag(CHECK_LINKS, false));
    }
}
