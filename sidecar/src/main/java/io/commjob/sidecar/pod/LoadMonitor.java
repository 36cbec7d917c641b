package io.commjob.sidecar.pod;

import io.commjob.engine.api.EngineSnapshot;
import java.time.Duration;
import java.util.Optional;
import java.util.function.LongSupplier;

/** Finds out when the sidecar's own CPU, and not the network, is what limits the job's calls. */
final class LoadMonitor {
    static final Duration WINDOW = Duration.ofSeconds(30);

    private static final double MAX_THROTTLED_SHARE = 0.1;
    private static final double MAX_BUSY_SHARE = 0.9;

    private final LongSupplier throttledNs;
    private long startNs;
    private long startThrottledNs;
    private EngineSnapshot.Load start = EngineSnapshot.Load.NONE;
    private boolean reported;

    LoadMonitor(LongSupplier throttledNs, long nowNs) {
        this.throttledNs = throttledNs;
        startNs = nowNs;
        startThrottledNs = throttledNs.getAsLong();
    }

    /** Returns a warning with its remedy, at most once. */
    Optional<String> check(EngineSnapshot.Load load, long nowNs) {
        double elapsedNs = nowNs - startNs;
        if (reported || elapsedNs < WINDOW.toNanos()) {
            return Optional.empty();
        }
        long nowThrottledNs = throttledNs.getAsLong();
        Optional<String> warning = warning(
                (nowThrottledNs - startThrottledNs) / elapsedNs,
                (load.engineBusyNs() - start.engineBusyNs()) / elapsedNs,
                (load.reducerBusyNs() - start.reducerBusyNs()) / elapsedNs / Math.max(1, load.reducers()));
        startNs = nowNs;
        startThrottledNs = nowThrottledNs;
        start = load;
        reported = warning.isPresent();
        return warning;
    }

    private static Optional<String> warning(double throttled, double engineBusy, double reducersBusy) {
        if (throttled > MAX_THROTTLED_SHARE) {
            return Optional.of(describe("the sidecar's CPU limit has throttled it", throttled));
        }
        if (reducersBusy > MAX_BUSY_SHARE) {
            return Optional.of(describe("the sidecar's reducer threads were busy", reducersBusy));
        }
        return engineBusy > MAX_BUSY_SHARE
                ? Optional.of(describe("the sidecar's engine thread was busy", engineBusy))
                : Optional.empty();
    }

    private static String describe(String finding, double share) {
        return finding + " for " + Math.min(100, Math.round(100 * share)) + "% of the last " + WINDOW.toSeconds()
                + " s, so calls wait for it: raise transport.resources.cpu, or spread the ranks over more pods";
    }
}
