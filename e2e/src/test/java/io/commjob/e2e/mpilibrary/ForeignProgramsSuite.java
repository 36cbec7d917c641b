package io.commjob.e2e.mpilibrary;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Repository;
import io.commjob.e2e.harness.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code make mpi-programs}: programs from elsewhere, with their MPI's collectives and with the sidecar's. */
class ForeignProgramsSuite {
    private static final Path TOOLS = Path.of(System.getenv("COMMJOB_TOOLS"));

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void hpcChallengePassesItsChecks(boolean sidecar, @TempDir Path folder) throws IOException {
        Files.copy(Path.of("/usr/share/doc/hpcc/examples/_hpccinf.txt"), folder.resolve("hpccinf.txt"));

        run(sidecar, job(sidecar).with("hpcc").in(folder));

        assertThat(Files.readString(folder.resolve("hpccoutf.txt")))
                .contains("Success=1", "CommWorldProcs=4", "MPIRandomAccess_Errors=0", "PASSED")
                .doesNotContain("FAILED");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theIntelMpiBenchmarksRunToTheirEnd(boolean sidecar) {
        Path intel = TOOLS.resolve("intel-mpi");
        Command command = job(sidecar)
                .with(intel.resolve("bin/IMB-MPI1").toString(), "-npmin", "4", "-msglog", "16:20", "-iter", "3")
                .env("I_MPI_ROOT", intel.toString())
                .env("FI_PROVIDER", "tcp");

        assertThat(run(sidecar, command))
                .contains("# Benchmarking Allreduce", "# #processes = 4", "# All processes entering MPI_Finalize")
                .doesNotContain("time-out", "out-of-mem");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void lammpsGetsTheEnergiesOfItsOwnMpirun(boolean sidecar) {
        List<String> lammps = List.of(
                TOOLS.resolve("lammps/bin/lmp").toString(),
                "-log",
                "none",
                "-in",
                Repository.ROOT.resolve("e2e/mpi/melt.lammps").toString());
        double[] expected =
                energies(Command.of(TOOLS.resolve("lammps/bin/mpirun").toString())
                        .with("--allow-run-as-root", "--oversubscribe", "-n", "4")
                        .with(lammps)
                        .env("OMP_NUM_THREADS", "1")
                        .output());

        String out = run(sidecar, job(sidecar).with(lammps));

        assertThat(out).contains("on 4 procs");
        assertThat(energies(out)).hasSize(20).containsExactly(expected, within(1e-8));
    }

    private static Command job(boolean sidecar) {
        String name = MpiJobs.newName();
        return (sidecar ? MpiJobs.runTakingAll(name) : MpiJobs.run(name))
                .with("--")
                .env("OMP_NUM_THREADS", "1")
                .deadline(Duration.ofMinutes(15));
    }

    private static String run(boolean sidecar, Command command) {
        Result result = command.run().succeeded();
        if (sidecar) {
            assertThat(result.err()).containsPattern("MPI collectives: [1-9][0-9.]* .iB through the sidecars");
        }
        return result.out();
    }

    /** The step and three energies of each line of the thermodynamic output. */
    private static double[] energies(String out) {
        return out.lines()
                .map(String::strip)
                .filter(line -> line.matches("\\d+( +-?[0-9.]+){3}"))
                .flatMap(line -> Arrays.stream(line.split(" +", -1)))
                .mapToDouble(Double::parseDouble)
                .toArray();
    }
}
