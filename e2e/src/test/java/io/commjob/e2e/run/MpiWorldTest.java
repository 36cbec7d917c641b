package io.commjob.e2e.run;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Mpi;
import io.commjob.e2e.harness.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** An MPI program as the job's command, with no mpirun and no setting. */
@RunsJobs
class MpiWorldTest {
    private static final String WORLD = "rank %d of 4: sum 6, 2 on this node";

    /** One job, since a script may run several programs in turn. */
    @Test
    void eachLibraryMakesOneWorldWhoseNodesAreThePods() {
        checkWorld(List.of(Mpi.OPEN_MPI_4.program("world.c"), Mpi.MPICH.program("world.c")));
        checkWorld(List.of(Mpi.OPEN_MPI_5.program("world.c"), Mpi.standardAbiProgram("world.c")));
    }

    @Tag("slow")
    @ParameterizedTest
    @EnumSource
    void fortranAndPythonDoToo(Mpi mpi) {
        checkWorld(List.of(mpi.program("world.f90"), mpi.program("world.py")));
    }

    @Test
    void aLibraryMaySpeakPmi2() {
        checkWorld(List.of(Mpi.OPEN_MPI_4.program("pmi2.py")));
    }

    @Test
    void aRankThatLeavesIsTheCauseAndTheJobRestartsInPlace() {
        checkFaults(Mpi.OPEN_MPI_4);
    }

    @Tag("slow")
    @ParameterizedTest
    @EnumSource(names = {"OPEN_MPI_5", "MPICH"})
    void theOtherLibrariesFailAlike(Mpi mpi) {
        checkFaults(mpi);
    }

    @Tag("slow")
    @ParameterizedTest
    @EnumSource
    void theJobEndsWithTheCodeOfMpiAbort(Mpi mpi) {
        Result result = twoByTwo()
                .with("--")
                .with(mpi.program("faults.c"))
                .with("abort")
                .run();

        assertThat(result.exitCode()).as("%s", result).isEqualTo(7);
    }

    @Tag("slow")
    @ParameterizedTest
    @EnumSource
    void spawningFailsAndDoesNotHang(Mpi mpi) {
        Result result = twoByTwo()
                .with("--")
                .with(mpi.program("faults.c"))
                .with("spawn")
                .run();

        assertThat(result.exitCode()).as("%s", result).isNotZero();
        assertThat(result.err()).contains("the job failed: rank 2 ");
    }

    @Tag("slow")
    @ParameterizedTest
    @EnumSource
    void rolesOfDifferentShapesAreOneMpmdJob(Mpi mpi, @TempDir Path folder) throws IOException {
        assertThat(runRoles(mpi.program("place.c"), folder).lines())
                .containsExactlyInAnyOrder(
                        "rank 0: application 0, node sum 0, world sum 10",
                        "rank 1: application 1, node sum 3, world sum 10",
                        "rank 2: application 1, node sum 3, world sum 10",
                        "rank 3: application 1, node sum 7, world sum 10",
                        "rank 4: application 1, node sum 7, world sum 10");
    }

    @Test
    void aSessionOfOpenMpiSeesTheJobsProcessSets(@TempDir Path folder) throws IOException {
        assertThat(runRoles(Mpi.OPEN_MPI_5.program("sessions.c"), folder).lines())
                .contains(
                        "rank 0 is in commjob://role/head: sum 0",
                        "rank 4 is in commjob://role/worker: sum 10",
                        "rank 2 is in mpi://WORLD: sum 10")
                .doesNotContain("rank 0 is in commjob://role/worker: sum 10");
    }

    /** PMI has no way to ask for process sets. */
    @Tag("slow")
    @Test
    void aSessionOfMpichSeesTheWorld(@TempDir Path folder) throws IOException {
        assertThat(runRoles(Mpi.MPICH.program("sessions.c"), folder).lines())
                .contains("rank 2 is in mpi://WORLD: sum 10", "rank 2 is in mpi://SELF: sum 2");
    }

    @Test
    void worldsOfOneRankAreNeverSilent() {
        Result result = twoByTwo()
                .with("--launch", "per-pod", "--")
                .with(Mpi.OPEN_MPI_4.program("world.c"))
                .run();

        assertThat(result.err()).contains("each of its processes is an MPI world of one rank");
    }

    @Test
    void aRankThatNeverCallsMpiInitIsNamed() {
        Result result = twoByTwo()
                .with("--", "sh", "-c", "[ $RANK = 3 ] || exec \"$0\"")
                .with(Mpi.MPICH.program("world.c"))
                .run();

        assertThat(result.exitCode()).as("%s", result).isNotZero();
        assertThat(result.err()).containsPattern("the job failed: rank 3 .* exited with code 0 while .* in MPI_Init");
    }

    @Tag("slow")
    @ParameterizedTest
    @EnumSource
    void anMpirunInsideAPodHasItsOwnWorld(Mpi mpi) {
        Result result = Command.commjob("run", "--pods", "2", "--shared-memory", "4Mi", "--")
                .with(mpi.tool("mpirun"), "-n", "2")
                .with(mpi.program("world.c"))
                .env("OMPI_ALLOW_RUN_AS_ROOT", "1")
                .env("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1")
                .env("OMPI_MCA_rmaps_base_oversubscribe", "1")
                .env("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe")
                .run();

        assertThat(result.succeeded().out().lines())
                .hasSize(4)
                .allMatch(line -> line.matches("rank [01] of 2: sum 1, 2 on this node"));
    }

    /** Lightning, Accelerate and DeepSpeed conclude from these that mpirun has started them. */
    @Test
    void noVariableMakesAFrameworkBelieveInMpirun() {
        assertThat(twoByTwo().with("--", "env").output())
                .contains("PMI_PORT=")
                .doesNotContainPattern("(?m)^(PMI_(RANK|SIZE)|OMPI_COMM_WORLD_\\w+|MPI_LOCAL\\w+|MV2_\\w+)=");
    }

    private static void checkWorld(List<List<String>> programs) {
        String script =
                programs.stream().map(program -> String.join(" ", program)).collect(joining(" && "));
        List<String> expected = new ArrayList<>();
        programs.forEach(_ -> expected.addAll(worldLines()));

        Result result = twoByTwo().with("--", "sh", "-c", script).run();

        assertThat(result.succeeded().out().lines()).as("%s", result).containsExactlyInAnyOrderElementsOf(expected);
    }

    private static void checkFaults(Mpi mpi) {
        Result result = twoByTwo()
                .with("--backoff-limit", "3", "--max-backoff", "100ms", "--")
                .with(mpi.program("faults.c"))
                .with("abort", "return", "kill")
                .run()
                .succeeded();

        assertThat(result.err())
                .containsPattern("commjob: .*rank 2 .* called MPI_Abort with code 7")
                .containsPattern("commjob: .*rank 2 .* without calling MPI_Finalize")
                .containsPattern("commjob: .*rank 2 .* SIGKILL");
        assertThat(result.out().lines())
                .filteredOn(line -> line.contains("in attempt 3: sum 6"))
                .hasSize(4);
    }

    /** One pod of one rank, and two pods of two. */
    private static String runRoles(List<String> program, Path folder) throws IOException {
        String template =
                "{spec: {containers: [{name: app, image: none, command: [%s]}]}}".formatted(String.join(", ", program));
        Path manifest = Files.writeString(folder.resolve("job.yaml"), """
                apiVersion: commjob.io/v1alpha1
                kind: CommJob
                metadata: {name: roles}
                spec:
                  sharedMemory: 4Mi
                  roles:
                    - {name: head, pods: 1, template: %1$s}
                    - {name: worker, pods: 2, ranksPerPod: 2, template: %1$s}
                """.formatted(template));
        return Command.commjob("run", "-f", manifest.toString()).output();
    }

    private static List<String> worldLines() {
        return IntStream.range(0, 4).mapToObj(WORLD::formatted).toList();
    }

    private static Command twoByTwo() {
        return Command.commjob("run", "--pods", "2", "--ranks-per-pod", "2", "--shared-memory", "4Mi");
    }
}
