package io.commjob.e2e.run;

import static io.commjob.e2e.harness.Running.signal;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** {@code make bench-recovery}: how soon ranks hear of a fault, and how soon the next attempt works. */
class RecoveryBenchmark {
    private static final int SAMPLES = 5;

    /** Each sample is a new job's first restart, which is the slowest: its code has never run. */
    @Test
    @Timeout(1200)
    void measure(@TempDir Path triggers) {
        List<Long> rankErrors = new ArrayList<>();
        List<Long> restarts = new ArrayList<>();
        List<Long> sidecarErrors = new ArrayList<>();
        List<Long> freezeErrors = new ArrayList<>();
        for (int sample = 0; sample < SAMPLES; sample++) {
            try (ScriptedJob job = new ScriptedJob(
                    triggers, 2, 2, "--shared-memory 256Mi --backoff-limit 2 --max-backoff 1ms", "ready loop")) {
                job.awaitReady(0);
                long killedMs = kill(job.rank(0, 3));
                restarts.add(job.awaitReady(1) - killedMs);
                rankErrors.add(lastError(job, 0, 3) - killedMs);

                killedMs = kill(job.sidecar(sample % 2));
                sidecarErrors.add(lastError(job, 1, 4) - killedMs);

                job.awaitReady(2);
                long frozen = job.sidecar(sample % 2);
                long frozenMs = System.currentTimeMillis();
                signal("STOP", frozen);
                freezeErrors.add(lastError(job, 2, 4) - frozenMs);
                job.failure();
            }
        }
        try (BenchmarkReport board = new BenchmarkReport()) {
            board.add("SIGKILL of a rank to the last other rank's error", "ms", 1000, rankErrors);
            board.add("SIGKILL of a sidecar to the last rank's error", "ms", 1000, sidecarErrors);
            board.add("SIGSTOP of a sidecar to the last rank's error", "ms", 10_000, freezeErrors);
            board.add("SIGKILL of a rank to the next attempt's first allreduce", "ms", 2000, restarts);
        }
    }

    private static long kill(long pid) {
        long nowMs = System.currentTimeMillis();
        ProcessHandle.of(pid).orElseThrow().destroyForcibly();
        return nowMs;
    }

    private static long lastError(ScriptedJob job, int attempt, int ranks) {
        return IntStream.range(0, ranks)
                .mapToLong(rank -> Long.parseLong(job.awaitError(attempt, rank).group(1)))
                .max()
                .orElseThrow();
    }
}
