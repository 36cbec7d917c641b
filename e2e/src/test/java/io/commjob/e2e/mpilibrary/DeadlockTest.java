package io.commjob.e2e.mpilibrary;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Documents;
import io.commjob.e2e.harness.Mpi;
import io.commjob.e2e.harness.Running;
import io.commjob.e2e.harness.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** A hung MPI program is explained, with no setting. */
class DeadlockTest {
    private static final String POD = " \\(pod \\S+, node localhost\\); ";
    private static final String ALLREDUCE_WAITS = "MPI_Allreduce #2 on MPI_COMM_WORLD has waited \\d+ s for ";

    /** The hangs of deadlock.c, each with its report and the ranks that it names. */
    enum Hang {
        TWO_RECEIVES(
                "two-receives",
                "rank (1|3) waits in MPI_Recv for rank (1|3), which is in MPI_Recv and waits for rank (1|3)",
                1,
                3),
        RECEIVE_AND_BARRIER(
                "receive-and-barrier",
                "rank 3 waits in MPI_Recv for rank 1, which is in MPI_Barrier and waits for rank 3",
                1,
                3),
        SKIPPED_COLLECTIVE(
                "skipped-collective",
                ALLREDUCE_WAITS + "rank 2" + POD
                        + "its process is in MPI_Barrier #2 on MPI_COMM_WORLD instead of MPI_Allreduce",
                2),
        SKIPPED_LAST_COLLECTIVE(
                "skipped-last-collective", ALLREDUCE_WAITS + "rank 2" + POD + "its last call was MPI_Finalize", 2),
        ENDLESS_LOOP(
                "endless-loop",
                ALLREDUCE_WAITS + "rank 1" + POD + "its last call was MPI_Allreduce #1 on MPI_COMM_WORLD",
                1),
        CHAIN("chain", "for rank 3" + POD + "its last call was MPI_Comm_split #2 on MPI_COMM_WORLD", 3);

        private final String argument;
        private final String report;

        @SuppressWarnings("ImmutableEnumChecker") // It is unmodifiable.
        private final List<Integer> ranks;

        Hang(String argument, String report, Integer... ranks) {
            this.argument = argument;
            this.report = report;
            this.ranks = List.of(ranks);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"TWO_RECEIVES", "SKIPPED_COLLECTIVE"})
    void theRightRankIsNamed(Hang hang) {
        check(Mpi.OPEN_MPI_4, hang, List.of("--"), _ -> {});
    }

    @Test
    void statusAndTraceShowTheCallsOfEachRank(@TempDir Path folder) {
        check(Mpi.OPEN_MPI_4, Hang.ENDLESS_LOOP, List.of("--"), name -> {
            assertThat(Command.commjob("status", name).output())
                    .contains("MPI collectives: 0 bytes through the sidecars, 44 bytes through the image's MPI")
                    .containsPattern("\n2 .* MPI_Allreduce #2 on MPI_COMM_WORLD +[0-9.]+ s ")
                    .containsPattern("\n1 .* - +- +MPI_Allreduce #1 on MPI_COMM_WORLD\n")
                    .containsPattern("STRAGGLER.*\n1 ");
            assertThat(trace(name, folder, 2))
                    .containsExactly("MPI_Init ok", "MPI_Allreduce ok", "MPI_Allreduce pending");
        });
    }

    static Stream<Arguments> everyHangWithEveryMpi() {
        return Arrays.stream(Mpi.values())
                .flatMap(mpi -> Arrays.stream(Hang.values()).map(hang -> Arguments.of(mpi, hang)));
    }

    @Tag("slow")
    @ParameterizedTest
    @MethodSource
    void everyHangWithEveryMpi(Mpi mpi, Hang hang) {
        check(mpi, hang, List.of("--"), _ -> {});
    }

    @Tag("slow")
    @ParameterizedTest
    @EnumSource(names = {"RECEIVE_AND_BARRIER", "ENDLESS_LOOP"})
    void aCollectiveInTheSidecarIsExplainedAlike(Hang hang) {
        check(
                Mpi.MPICH,
                hang,
                List.of("--mpi-collectives", "commjob", "--", "env", "COMMJOB_MPI_MIN_BYTES=0"),
                _ -> {});
    }

    @Tag("slow")
    @Test
    void ranksKeepTheNumbersThatMpirunGaveThem() {
        Mpi mpi = Mpi.OPEN_MPI_4;
        List<String> mpirun = List.of("--launch", "once", "--", mpi.tool("mpirun"), "-n", "4", "--map-by", "node");
        check(
                mpi,
                Hang.ENDLESS_LOOP,
                mpirun,
                name -> assertThat(Command.commjob("status", name).output())
                        .contains("for rank 1 (pod " + name + "-worker-1,"));
    }

    @Tag("slow")
    @Test
    void aWaitForRequestsNamesTheirPeersByTheirRanksInTheWorld() {
        check(
                Mpi.OPEN_MPI_5,
                Hang.CHAIN,
                List.of("--"),
                name -> assertThat(MpiJobs.ranks(name))
                        .extracting(rank -> rank.get("currentCall").asText() + " " + rank.get("waitingFor"))
                        .containsExactly(
                                "MPI_Waitall with ranks 1 and 2 [1,2]",
                                "MPI_Wait for MPI_Ibarrier #1 on columns [3]",
                                "MPI_Recv from any rank with tag 7 on MPI_COMM_WORLD [0,3,1]",
                                " []"));
    }

    private static void check(Mpi mpi, Hang hang, List<String> start, Consumer<String> more) {
        String name = MpiJobs.newName();
        // The warning comes at a third of the time-out, which itself must not end an MPI call.
        Command command = MpiJobs.run(name)
                .with("--timeout", "3s")
                .with(start)
                .with(mpi.program("deadlock.c"))
                .with(hang.argument);
        try (Running job = command.start()) {
            job.awaitOutput("^commjob: stalled: .*" + hang.report + "$");
            Wait.untilAsserted(() -> {
                JsonNode status =
                        Documents.json(Command.commjob("status", name, "--json").output());
                assertThat(status.at("/status/stall/ranks").valueStream().map(JsonNode::asInt))
                        .containsExactlyElementsOf(hang.ranks);
            });
            Wait.untilAsserted(() -> more.accept(name));
            job.signal("TERM");
            job.finish();
        }
    }

    private static List<String> trace(String name, Path folder, int rank) {
        Path file = folder.resolve("trace.json");
        Command.commjob("trace", name, "-o", file.toString()).output();
        try {
            return Documents.json(Files.readString(file))
                    .get("traceEvents")
                    .valueStream()
                    .filter(event -> event.get("ph").asText().equals("X")
                            && event.get("pid").asInt() == rank + 1)
                    .map(event -> event.get("name").asText() + " "
                            + event.at("/args/outcome").asText())
                    .toList();
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }
}
