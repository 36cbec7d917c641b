package io.commjob.e2e.mpilibrary;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Mpi;
import io.commjob.e2e.harness.Result;
import io.commjob.e2e.harness.Running;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** With {@code --mpi-collectives commjob} a program gets its own MPI's results, and the status says who computed them. */
class SidecarCollectivesTest {
    private static final String ALL_PASSED = "(?s)(.*rank \\d of 4 passed){4}.*";

    @Test
    void everyCollectiveGivesWhatOpenMpiGives(@TempDir Path folder) throws IOException {
        checkEveryCollective(Mpi.OPEN_MPI_4.program("collectives.c"), folder);
    }

    @Test
    void everyCollectiveGivesWhatTheStandardAbiGives(@TempDir Path folder) throws IOException {
        checkEveryCollective(Mpi.standardAbiProgram("collectives.c"), folder);
    }

    @Tag("slow")
    @ParameterizedTest
    @EnumSource(names = {"OPEN_MPI_5", "MPICH"})
    void everyCollectiveGivesWhatTheOtherLibrariesGive(Mpi mpi, @TempDir Path folder) throws IOException {
        checkEveryCollective(mpi.program("collectives.c"), folder);
    }

    /** Open MPI's Fortran calls PMPI_ names, and mpi4py on MPICH those with large counts. */
    @ParameterizedTest
    @CsvSource({"OPEN_MPI_4, collectives.f90, 93.8 KiB", "MPICH, collectives.py, 31.\\d KiB"})
    void theCallsOfOtherLanguagesAreTaken(Mpi mpi, String file, String taken) {
        Result result = MpiJobs.runTakingAll(MpiJobs.newName())
                .with("--")
                .with(mpi.program(file))
                .run()
                .succeeded();

        assertThat(result.out()).matches(ALL_PASSED);
        assertThat(result.err()).containsPattern("MPI collectives: " + taken + " through the sidecars");
    }

    @Tag("slow")
    @ParameterizedTest
    @CsvSource({
        "OPEN_MPI_5, collectives.f90, 93.8 KiB",
        "MPICH, collectives.f90, 93.8 KiB",
        "OPEN_MPI_4, collectives.py, 31.\\d KiB",
        "OPEN_MPI_5, collectives.py, 31.\\d KiB",
        "OPEN_MPI_5, session-sum.c, 62.5 KiB",
        "MPICH, session-sum.c, 62.5 KiB"
    })
    void theCallsOfEveryLanguageAndOfSessionsAreTaken(Mpi mpi, String file, String taken) {
        theCallsOfOtherLanguagesAreTaken(mpi, file, taken);
    }

    /** With {@code --map-by node}, MPI's rank 1 is in the second pod. */
    @Tag("slow")
    @ParameterizedTest
    @CsvSource({"OPEN_MPI_4, --map-by, node", "OPEN_MPI_5, --map-by, slot", "MPICH, -ppn, 1", "MPICH, -ppn, 2"})
    void ranksThatMpirunStartsUseTheirOwnPodsSidecar(Mpi mpi, String flag, String value) {
        Result result = MpiJobs.runTakingAll(MpiJobs.newName())
                .with("--launch", "once", "--", mpi.tool("mpirun"), "-n", "4", flag, value)
                .with(mpi.program("collectives.c"))
                .with("taken")
                .run()
                .succeeded();

        assertThat(result.out()).matches(ALL_PASSED);
        assertThat(result.err()).containsPattern("(\\S+ MiB) through the sidecars, \\1 through the image's MPI");
    }

    @Tag("slow")
    @Test
    void byDefaultOnlyLargeCallsAreTaken() {
        Result result = MpiJobs.run(MpiJobs.newName())
                .with("--mpi-collectives", "commjob", "--")
                .with(Mpi.MPICH.program("sizes.c"))
                .run()
                .succeeded();

        assertThat(result.err()).contains("16.0 MiB through the sidecars, 16 bytes through the image's MPI");
    }

    @Tag("slow")
    @Test
    void oneRankWithAGpuRuntimeKeepsAllRanksWithTheirMpi(@TempDir Path folder) throws IOException {
        // Any library of this name will do, and it shows that the user's own LD_PRELOAD stays.
        Path runtime = Files.copy(Path.of("/usr/lib/x86_64-linux-gnu/libutil.so.1"), folder.resolve("libcuda.so.1"));

        Result result = MpiJobs.runTakingAll(MpiJobs.newName())
                .with("--", "sh", "-c", "[ $RANK != 2 ] || LD_PRELOAD=$0:$LD_PRELOAD; exec \"$@\"", runtime.toString())
                .with(Mpi.MPICH.program("sizes.c"))
                .run()
                .succeeded();

        assertThat(result.err())
                .containsOnlyOnce("runs all collectives on MPI_COMM_WORLD, because its rank 2 has loaded a GPU runtime")
                .contains("0 bytes through the sidecars, 16.0 MiB through the image's MPI");
    }

    @Tag("slow")
    @Test
    void callsThatDoNotMatchAreAnErrorThatNamesBoth() {
        Result result = MpiJobs.runTakingAll(MpiJobs.newName())
                .with("--")
                .with(Mpi.OPEN_MPI_4.program("deadlock.c"))
                .with("skipped-collective")
                .run();

        assertThat(result.exitCode()).isNotZero();
        assertThat(result.err()).containsPattern("on MPI_COMM_WORLD has failed: (?=.*allreduce)(?=.*barrier)");
    }

    @Tag("slow")
    @Test
    void aKilledRankIsTheCauseAndNotThoseThatLoseItInACollective() {
        Result result = MpiJobs.runTakingAll(MpiJobs.newName())
                .with("--")
                .with(Mpi.MPICH.program("deadlock.c"))
                .with("killed")
                .run();

        assertThat(result.exitCode()).isEqualTo(128 + 9);
        assertThat(result.err()).contains("the job failed: rank 3 ");
    }

    /** The program makes each call in both forms. So if the two totals grow alike, every blocking call was taken. */
    private static void checkEveryCollective(List<String> program, Path folder) throws IOException {
        String name = MpiJobs.newName();
        String script = """
            for part in taken passed-on; do
              "$@" $part && echo "$part ended" || exit 1
              until [ -e "$0/$part" ]; do sleep 0.1; done
            done""";
        Command command = MpiJobs.runTakingAll(name)
                .with("--", "sh", "-c", script, folder.toString())
                .with(program);
        try (Running job = command.start()) {
            job.awaitOutput("(?s)(taken ended.*){4}");
            List<JsonNode> ranks = MpiJobs.ranks(name);
            long taken = MpiJobs.bytes(ranks, "sidecar");
            assertThat(taken).isGreaterThan(100 << 20).isEqualTo(MpiJobs.bytes(ranks, "library"));
            Files.createFile(folder.resolve("taken"));

            job.awaitOutput("(?s)(passed-on ended.*){4}");
            ranks = MpiJobs.ranks(name);
            assertThat(MpiJobs.bytes(ranks, "sidecar")).isEqualTo(taken);
            assertThat(MpiJobs.bytes(ranks, "library")).isGreaterThan(taken);
            Files.createFile(folder.resolve("passed-on"));

            assertThat(job.finish().succeeded().out().lines())
                    .filteredOn(line -> line.contains(" of 4 passed "))
                    .hasSize(8);
        }
    }
}
