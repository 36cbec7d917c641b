package io.commjob.control.support;

import java.time.Duration;

/** {@link Duration}'s own arithmetic loads BigDecimal, whose tables cost a starting JVM a fifth of a second. */
public final class Durations {
    private Durations() {}

    public static Duration multiply(Duration duration, int factor) {
        return Duration.ofSeconds(
                Math.multiplyExact(duration.getSeconds(), factor), (long) duration.getNano() * factor);
    }

    public static Duration divide(Duration duration, int parts) {
        long seconds = duration.getSeconds();
        return Duration.ofSeconds(seconds / parts, (seconds % parts * 1_000_000_000 + duration.getNano()) / parts);
    }
}
