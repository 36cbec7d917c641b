package io.commjob.cli.run;

import java.time.Duration;

/** Decides from a sidecar's liveness probes whether it is frozen, or only short of CPU time. */
final class LivenessHistory {
    /** More than one, because a pause of this process also makes a probe time out. */
    private static final int MAX_IDLE_FAILURES = 2;

    private static final int MAX_FAILURES = 30;
    private static final Duration MIN_BUSY_CPU_TIME = Duration.ofMillis(20);

    private int failures;
    private int idleFailures;

    /** Records one probe, with the CPU time that the sidecar used during it. */
    void add(boolean answered, Duration cpuTime) {
        failures = answered ? 0 : failures + 1;
        idleFailures = answered || cpuTime.compareTo(MIN_BUSY_CPU_TIME) >= 0 ? 0 : idleFailures + 1;
    }

    boolean frozen() {
        return idleFailures >= MAX_IDLE_FAILURES || failures >= MAX_FAILURES;
    }
}
