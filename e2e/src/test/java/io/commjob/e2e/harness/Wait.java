package io.commjob.e2e.harness;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;
import org.awaitility.core.ConditionFactory;
import org.awaitility.core.ThrowingRunnable;

/** Waits for conditions. The deadlines are for a busy machine: they bound a failure and measure nothing. */
public final class Wait {
    public static final Duration TIMEOUT = Duration.ofMinutes(2);

    private Wait() {}

    /** Repeats the assertions until they hold. */
    public static void untilAsserted(ThrowingRunnable assertions) {
        untilAsserted(TIMEOUT, assertions);
    }

    public static void untilAsserted(Duration deadline, ThrowingRunnable assertions) {
        polling(deadline).untilAsserted(assertions);
    }

    /** Polls until the supplier has a value. Whatever it throws ends the wait. */
    public static <T> T forValue(String what, Duration deadline, Supplier<Optional<T>> poll) {
        return polling(deadline)
                .alias(what)
                .until(poll::get, Optional::isPresent)
                .orElseThrow();
    }

    /** Polls quickly at first, then slowly enough to leave the cores to the product. */
    private static ConditionFactory polling(Duration deadline) {
        return await().atMost(deadline)
                .pollInSameThread()
                .dontCatchUncaughtExceptions()
                .pollDelay(Duration.ZERO)
                .pollInterval((count, previous) -> Duration.ofMillis(Math.min(25L * count * count, 300)));
    }
}
