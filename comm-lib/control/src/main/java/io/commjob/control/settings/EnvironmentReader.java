package io.commjob.control.settings;

import io.commjob.control.support.ControlException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Reads environment variables, naming the one that is missing or wrong. */
record EnvironmentReader(Map<String, String> values) {
    String text(String name) {
        String value = values.get(name);
        if (value == null || value.isEmpty()) {
            throw new ControlException(name + " is not set; a sidecar is started by the operator or by commjob run");
        }
        return value;
    }

    String optional(String name) {
        return values.getOrDefault(name, "");
    }

    boolean flag(String name, boolean unset) {
        return switch (optional(name).strip().toLowerCase(Locale.ROOT)) {
            case "" -> unset;
            case "true", "1" -> true;
            case "false", "0" -> false;
            default -> throw new ControlException("%s is \"%s\", not true or false".formatted(name, optional(name)));
        };
    }

    long number(String name, long min, long max) {
        String value = text(name);
        if (value.matches("\\d{1,18}") && Long.parseLong(value) >= min && Long.parseLong(value) <= max) {
            return Long.parseLong(value);
        }
        throw new ControlException("%s is \"%s\", not a number from %d to %d".formatted(name, value, min, max));
    }

    int count(String name) {
        return (int) number(name, 0, Integer.MAX_VALUE);
    }

    int port(String name) {
        return (int) number(name, 0, 65_535);
    }

    Duration millis(String name, long min) {
        return Duration.ofMillis(number(name, min, Long.MAX_VALUE / 1_000_000));
    }

    <E extends Enum<E>> E choice(String name, Class<E> type) {
        try {
            return Enum.valueOf(type, text(name).toUpperCase(Locale.ROOT));
        } catch (IllegalArgumentException e) {
            throw new ControlException(
                    "%s is \"%s\", not one of %s".formatted(name, text(name), List.of(type.getEnumConstants())), e);
        }
    }
}
