package io.commjob.control.settings;

import io.commjob.control.support.ApiVersion;
import io.commjob.control.support.ControlException;
import io.commjob.control.support.Text;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What the operator tells a pod to do. It reaches the sidecar as a file that holds {@link #text()}.
 *
 * <p>Fields of the form {@code name=value} may follow, and unknown ones are ignored. {@code version=N} gives the
 * {@link ApiVersion}. A 0.1.0 sidecar accepts no fields, so an order of version 1 is written without any.
 */
public sealed interface Order {
    /** The pod annotation that the downward API copies into that file. */
    String ANNOTATION = "commjob.io/order";

    String text();

    /** Orders travel by two routes, so an older one may arrive after a newer one. */
    default boolean isOlderThan(@Nullable Order other) {
        return this instanceof Run run
                && (other instanceof Finish || (other instanceof Run later && later.attempt() > run.attempt()));
    }

    /**
     * Ends any earlier attempt, then joins this one at the coordinator's IP address and control port.
     *
     * @param exitCode how an app that has no launcher has exited, which only the kubelet sees
     * @param place absent if the pod has the same place in every attempt
     */
    record Run(
            int attempt,
            String host,
            int port,
            @Nullable Integer exitCode,
            @Nullable Place place) implements Order {
        private static final Pattern EXITED = Pattern.compile(" exited=(\\d{1,3})\\b");
        private static final Pattern PATTERN = Pattern.compile("run (\\d{1,9}) \\[?([0-9A-Fa-f.:]{2,45})]?:(\\d{1,5})");

        public Run(int attempt, String host, int port) {
            this(attempt, host, port, null, null);
        }

        @Override
        public String text() {
            return "run " + attempt + " " + (host.contains(":") ? "[" + host + "]" : host) + ":" + port
                    + (exitCode == null ? "" : " exited=" + exitCode) + (place == null ? "" : place.text());
        }
    }

    /** Ends any attempt, giving its ranks SIGTERM and their grace period, then lets the launcher exit. */
    record Finish() implements Order {
        @Override
        public String text() {
            return "finish";
        }
    }

    /** The order in a text, or none if it is blank. */
    static Optional<Order> parse(String text) {
        String line = text.strip();
        if (line.isEmpty()) {
            return Optional.empty();
        }
        Matcher version = Pattern.compile(" version=(\\d{1,9})\\b").matcher(line);
        ApiVersion.requireReadable("order", version.find() ? Integer.parseInt(version.group(1)) : 1);
        String command = line.replaceAll(" \\w+=\\S*", "");
        if (command.equals("finish")) {
            return Optional.of(new Finish());
        }
        Matcher run = Run.PATTERN.matcher(command);
        if (!run.matches() || Integer.parseInt(run.group(3)) > 65_535) {
            throw new ControlException(
                    "the order \"" + Text.clip(line, 80) + "\" is neither \"run ATTEMPT IP:PORT\" nor \"finish\"");
        }
        Matcher exited = Run.EXITED.matcher(line);
        return Optional.of(new Run(
                Integer.parseInt(run.group(1)),
                run.group(2),
                Integer.parseInt(run.group(3)),
                exited.find() ? Integer.valueOf(exited.group(1)) : null,
                Place.find(line).orElse(null)));
    }
}
