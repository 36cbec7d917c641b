package io.commjob.cli.bench;

import io.commjob.client.Communicator;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;

/**
 * The untimed rounds before one measurement.
 *
 * @param untilSteady whether to go on past the time while a rank's JVM still compiles, or the rounds still get faster
 */
record WarmUp(Duration time, boolean untilSteady) {
    private static final Duration PERIOD = Duration.ofMillis(100);
    private static final int MAX_PERIODS = 100;
    private static final int STEADY_PERIODS = 3;
    private static final long MAX_STEADY_COMPILING_MS = 2;

    /** The sidecars' compilers show only in the speed. */
    private static final double MAX_STEADY_SPEED_UP = 1.05;

    void run(Communicator world, Runnable round) {
        repeat(world, time, round);
        CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
        double bestRate = 0;
        for (int period = 0, steady = 0; untilSteady && steady < STEADY_PERIODS && period < MAX_PERIODS; period++) {
            long compiledMs = compiler.getTotalCompilationTime();
            double rate = repeat(world, PERIOD, round);
            boolean changing = compiler.getTotalCompilationTime() - compiledMs > MAX_STEADY_COMPILING_MS
                    || (period > 0 && rate > bestRate * MAX_STEADY_SPEED_UP);
            steady = Rounds.atAnyRank(world, changing) ? 0 : steady + 1;
            bestRate = Math.max(bestRate, rate);
        }
    }

    /** Runs at least one round, and goes on until the time is up for every rank. Returns the rounds per nanosecond. */
    private static double repeat(Communicator world, Duration time, Runnable round) {
        long startNs = System.nanoTime();
        long endNs = startNs + time.toNanos();
        double rounds = 0;
        do {
            round.run();
            rounds++;
        } while (Rounds.isBefore(world, endNs));
        return rounds / (System.nanoTime() - startNs);
    }
}
