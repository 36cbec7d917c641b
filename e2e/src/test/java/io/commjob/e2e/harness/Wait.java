package io.commjob.e2e.harness;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;
import org.awaitility.core.ConditionFactory;
import org.awaitility.core.ThrowingRunnable;

/** Waits for conditions. The deadlines are for a busy machine: they bound a failure and measure nothing. */
public final class Wait {
    public static final Duration PATIENCE = Duration.ofMinutes(2);

    private Wait() {}

    /** Repeats the assertions until they hold. */
    public static void untilAsserted(ThrowingRunnable assertions) {
        untilAsserted(PATIENCE, assertions);
    }

    public static void untilAsserted(Duration deadline, ThrowingRunnable assertions) {
        polling(deadline).untilAsserted(assertions);
    }

    /** Repeats the look until it finds something. Whatever it throws ends the wait. */
    public static <T> T forValue(String what, Duration deadline, Supplier<Optional<T>> look) {
        return polling(deadline)
                .alias(what)
                .until(look::get, Optional::isPresent)
                .orElseThrow();
    }

    /** Quick at first, then slow enough that the kubectl processes of several tests leave the cores to the product. */
    private static ConditionFactory polling(Duration deadline) {
        return await().atMost(deadline)
                .pollInSameThread()
                .dontCatchUncaughtExceptions()
                .pollDelay(Duration.ZERO)
                .pollInterval((count, previous) -> Duration.ofMillis(Math.min(25L * count * count, 500)));
    }
}
