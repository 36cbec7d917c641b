package io.commjob.controller;

import io.commjob.lifecycle.Obstacle;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the operator remembers of a job between reconciliations. It saves requests; losing it changes no outcome. */
final class JobMemory {
    private static final Duration LONGEST_RETRY = Duration.ofSeconds(15);

    final String uid;
    /** The attempt for which the two fields below hold. */
    int attempt = -1;

    boolean templatesChecked;
    /** The kinds of supporting object, such as secrets, that are known to exist. */
    final Set<String> supported = new HashSet<>();
    /** Why the last creation failed. */
    @Nullable
    Obstacle obstacle;
    /** What the Events of a pod without a sandbox last said, and when to read them again. */
    @Nullable
    Obstacle sandboxObstacle;

    Instant sandboxCheckDue = Instant.MIN;

    /** Read by other jobs' reconciliations. */
    volatile @Nullable Integer firstHostPort;

    /** The job is not reconciled before this. */
    Instant restsUntil = Instant.MIN;

    private int failures;

    JobMemory(String uid) {
        this.uid = uid;
    }

    /** How long to wait after one more failure in a row. */
    Duration failed() {
        Duration delay = Duration.ofMillis(500L << Math.min(failures++, 10));
        return delay.compareTo(LONGEST_RETRY) < 0 ? delay : LONGEST_RETRY;
    }

    void succeeded() {
        failures = 0;
    }
}
