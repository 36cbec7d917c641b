package io.commjob.e2e.run;

import static io.commjob.e2e.run.ScriptedJob.words;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Mpi;
import io.commjob.e2e.harness.Prerequisite;
import io.commjob.e2e.harness.Repository;
import io.commjob.e2e.harness.Result;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each MPI's own mpirun, with no option, on 2 pods with 2 slots. */
@RunsJobs
@ExtendWith(MpirunTest.NeedsNetworkNamespace.class)
class MpirunTest {
    /** Open MPI 5's daemons need an interface other than loopback, so the jobs get a network of their own. */
    private static final String ISOLATE =
            Repository.ROOT.resolve("e2e/bench/isolate").toString();

    private static final String WORLD = "rank %1$d of 4: sum 6, 2 on this node";
    private static final String SESSION = "MPI rank %1$d has session %1$d of 4: sum 6";

    static final class NeedsNetworkNamespace implements ExecutionCondition {
        @Override
        public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
            return Prerequisite.evaluate(context, Command.of(ISOLATE, "true"));
        }
    }

    /** The lines of one job's command, and what they must print. */
    private static final class Script {
        private final List<String> lines = new ArrayList<>(List.of("set -eo pipefail"));
        private final List<String> expected = new ArrayList<>();

        void add(Mpi mpi, List<String> program, String lineOfRank) {
            lines.add(mpirun(mpi, program) + " | sed 's/^/" + mpi + " /' | sort");
            IntStream.range(0, 4).forEach(rank -> expected.add(mpi + " " + lineOfRank.formatted(rank)));
        }

        void check() {
            Result result = run(String.join("\n", lines)).succeeded();
            assertThat(result.out().lines()).as("%s", result).containsExactlyElementsOf(expected);
            assertThat(result.err()).doesNotContain("commjob-rsh", "started nothing");
        }
    }

    private static String mpirun(Mpi mpi, List<String> program) {
        return Stream.concat(Stream.of(mpi.tool("mpirun")), program.stream())
                .map(word -> "'" + word + "'")
                .collect(joining(" "));
    }

    private static Result run(String script) {
        return Command.of(ISOLATE, ScriptedJob.COMMJOB)
                .with(words("run --pods 2 --ranks-per-pod 2 --launch once --shared-memory 8Mi -- bash -c"))
                .with(script)
                .env("OMPI_MCA_mpi_yield_when_idle", "1") // the machine may have fewer cores than the job has ranks
                .deadline(Duration.ofMinutes(5))
                .leavingNothing()
                .run();
    }

    private static List<String> sessionProgram(Mpi mpi) {
        return List.of(
                mpi.python(),
                "-B",
                Repository.ROOT.resolve("e2e/remote/session.py").toString());
    }

    @Test
    void eachMakesOneWorldWhoseProcessesCanOpenSessions() {
        Script script = new Script();
        for (Mpi mpi : Mpi.values()) {
            script.add(mpi, mpi.program("world.c"), WORLD);
        }
        script.add(Mpi.MPICH, sessionProgram(Mpi.MPICH), SESSION);
        script.check();
    }

    @ParameterizedTest
    @EnumSource
    @Tag("slow")
    void runsFortranAndPython(Mpi mpi) {
        Script script = new Script();
        script.add(mpi, mpi.program("world.f90"), WORLD);
        script.add(mpi, mpi.program("world.py"), WORLD);
        script.add(mpi, sessionProgram(mpi), SESSION);
        script.check();
    }

    @ParameterizedTest
    @EnumSource
    @Tag("slow")
    void passesOnInputAndARemoteRanksExitCode(Mpi mpi) {
        String rank = "case ${OMPI_COMM_WORLD_RANK:-$PMI_RANK} in 0) head -1; touch read;;"
                + " 3) until [ -e read ]; do sleep 0.1; done; exit 9;; esac";

        Result result = run("echo typed | " + mpirun(mpi, List.of("sh", "-c", rank)));

        assertThat(result.out()).as("%s", result).contains("typed");
        assertThat(result.exitCode()).as("%s", result).isEqualTo(9);
    }
}
