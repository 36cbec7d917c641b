package io.commjob.e2e.run;

import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Mpi;
import io.commjob.e2e.harness.Running;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** {@code make bench-mpi-start}: how much later four ranks have made their first collective than under mpirun. */
class MpiStartBenchmark {
    private static final int SAMPLES = 5;

    @Test
    void measure() {
        try (BenchmarkReport report = new BenchmarkReport()) {
            for (Mpi mpi : Mpi.values()) {
                List<String> program = mpi.program("world.c");
                List<String> flags = mpi == Mpi.MPICH ? List.of() : List.of("--oversubscribe", "--allow-run-as-root");
                Command own = Command.of(mpi.tool("mpirun"), "-n", "4").with(flags).with(program);
                Command ours = Command.commjob("run", "--pods", "2", "--ranks-per-pod", "2", "--").with(program);
                List<Long> delays = new ArrayList<>();
                for (int sample = 0; sample < SAMPLES; sample++) {
                    delays.add(millisUntilFirstLine(ours) - millisUntilFirstLine(own));
                }
                report.add(mpi + ": commjob run's time minus mpirun's", "ms", 1500, delays);
            }
        }
    }

    /** A rank prints its line after MPI_Init and an allreduce. */
    private static long millisUntilFirstLine(Command command) {
        long startNs = System.nanoTime();
        try (Running job = command.start()) {
            job.awaitOutput("of 4: sum 6");
            long millis = (System.nanoTime() - startNs) / 1_000_000;
            job.await().succeeded();
            return millis;
        }
    }
}
