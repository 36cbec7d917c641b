package io.commjob.lifecycle;

import java.time.Duration;

/** How long a restart waits: not at all the first time, then 1 s, doubling up to a minute. */
final class BackOff {
    static final Duration MAX_DELAY = Duration.ofMinutes(1);
    /** An attempt that lasted this long is not in a crash loop, so it restarts at once. */
    static final Duration RESET_AFTER = Duration.ofMinutes(10);

    private BackOff() {}

    static Duration delay(int earlierRestarts, Duration attemptLasted) {
        if (earlierRestarts == 0 || attemptLasted.compareTo(RESET_AFTER) >= 0) {
            return Duration.ZERO;
        }
        return Duration.ofSeconds(Math.min(1L << Math.min(earlierRestarts - 1, 30), MAX_DELAY.toSeconds()));
    }
}
