package io.commjob.lifecycle;

import java.time.Duration;

/** How long a restart waits: not at all the first time, then 1 s, doubling up to a minute. */
final class BackOff {
    static final Duration LONGEST = Duration.ofMinutes(1);
    /** An attempt that lasted this long was no crash loop. */
    private static final Duration HEALTHY_RUN = Duration.ofMinutes(10);

    private BackOff() {}

    static Duration delay(int earlierRestarts, Duration attemptLasted) {
        if (earlierRestarts == 0 || attemptLasted.compareTo(HEALTHY_RUN) >= 0) {
            return Duration.ZERO;
        }
        return Duration.ofSeconds(Math.min(1L << Math.min(earlierRestarts - 1, 30), LONGEST.toSeconds()));
    }
}
