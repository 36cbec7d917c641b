package io.commjob.e2e.run;

import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Mpi;
import io.commjob.e2e.harness.Repository;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** {@code make bench-mpi-start}: how much later four ranks have made their first collective than under mpirun. */
class MpiStartBenchmark {
    private static final int SAMPLES = 9;
    private static final String COMMJOB =
            Repository.ROOT.resolve("dist/bin/commjob").toString();

    /** Prints the milliseconds until a command's first line, which a rank prints after MPI_Init and an allreduce. */
    private static Command timer() {
        return Command.of(
                "bash",
                "-c",
                "set -o pipefail; start=$(date +%s%3N); \"$@\" | { read -r && echo $(($(date +%s%3N) - start)) && cat >/dev/null; }",
                "bash");
    }

    @Test
    void measure() {
        try (BenchmarkReport report = new BenchmarkReport()) {
            for (Mpi mpi : Mpi.values()) {
                List<String> program = mpi.program("world.c");
                List<String> flags = mpi == Mpi.MPICH ? List.of() : List.of("--oversubscribe", "--allow-run-as-root");
                Command own =
                        timer().with(mpi.tool("mpirun"), "-n", "4").with(flags).with(program);
                Command ours = timer().with(COMMJOB, "run", "--pods", "2", "--ranks-per-pod", "2", "--")
                        .with(program);
                List<Long> delays = new ArrayList<>();
                for (int sample = 0; sample < SAMPLES; sample++) {
                    delays.add(Long.parseLong(ours.output().strip())
                            - Long.parseLong(own.output().strip()));
                }
                report.add(mpi + ": commjob run's time minus mpirun's", "ms", 1500, delays);
            }
        }
    }
}
