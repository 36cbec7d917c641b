package io.commjob.sidecar.support;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Instant;
import java.time.temporal.ChronoUnit;

/** The sidecar's log, on standard error. A logging library would cost more start-up time than all the rest. */
public final class Log {
    private Log() {}

    public static void info(String message) {
        write("INFO", message);
    }

    public static void warn(String message) {
        write("WARN", message);
    }

    public static void warn(String message, Throwable cause) {
        StringWriter trace = new StringWriter();
        cause.printStackTrace(new PrintWriter(trace));
        write("WARN", message + ": " + trace.toString().strip());
    }

    /** Further lines are indented, so that a user's text cannot be mistaken for a log entry. */
    private static void write(String level, String message) {
        System.err.println(
                Instant.now().truncatedTo(ChronoUnit.MILLIS) + " " + level + " " + message.replace("\n", "\n    "));
    }
}
