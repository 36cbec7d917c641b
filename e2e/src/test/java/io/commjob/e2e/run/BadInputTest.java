package io.commjob.e2e.run;

import static io.commjob.e2e.run.ScriptedJob.words;
import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Repository;
import io.commjob.e2e.harness.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A mistake gets one sentence and an exit code other than 0, and leaves no process and no file. */
@RunsJobs
class BadInputTest {
    private static final String EXAMPLE = Repository.read("examples/allreduce.yaml");

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        run -f absent.yaml                 | absent.yaml
        run                                | there is nothing to run
        run --pods 0 -- true               | --pods must be at least 1, not 0
        run --transport carrier-pigeon true | --transport must be one of tcp, shm, rdma
        run --timeout soon -- true         | --timeout must be a time such as 30s
        run --shared-memory 1Ti -- true    | lower --shared-memory
        run --pods 2 -- no-such-program    | cannot run "no-such-program": there is no such command on the PATH
        run --pods 2 --transport rdma true | must use RDMA, but
        """)
    void aWrongCommandLine(String arguments, String message) {
        assertRefused(Command.commjob().with(words(arguments)).run(), message);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        pods: 2             | pods: [2        | line
        ranksPerPod: 2      | ranksPerPid: 2  | ranksPerPid
        pods: 2             | pods: 0         | spec.roles[0].pods
        command:            | args:           | command
        image:              | imgae:          | imgae
        """)
    void aWrongManifest(String right, String wrong, String message) {
        assertThat(EXAMPLE).containsOnlyOnce(right);
        assertRefused(
                Command.commjob("run", "-f", "-")
                        .input(EXAMPLE.replace(right, wrong))
                        .run(),
                message);
    }

    @Test
    void aProgramWithNoSidecar() {
        assertRefused(Command.commjob("bench", "allreduce").run(), "no CommJob sidecar");
    }

    @Test
    void aSidecarStartedByHand() {
        assertRefused(
                Command.of(Repository.DIST + "/bin/commjob-sidecar").run(), "a sidecar is started by the operator");
    }

    @Test
    void wrongRulesForAlgorithms() {
        assertRefused(
                Command.commjob("run", "true")
                        .env("COMMJOB_ALGORITHMS", "fastest please")
                        .run(),
                "fastest");
    }

    @Test
    void aUcxThatCannotBeLoaded(@TempDir Path folder) throws IOException {
        Command.of("cp", "-a", Repository.DIST + "/.", folder.toString()).output();
        Files.delete(folder.resolve("ucx/libucp.so.0"));
        Command run = Command.of(folder + "/bin/commjob", "run", "--pods", "2", "true");

        assertRefused(run.leavingNothing().run(), "UCX");
    }

    @Test
    void anArenaTooSmallForAnAllocation(@TempDir Path triggers) {
        try (ScriptedJob job = new ScriptedJob(triggers, 1, 2, "", "ready 1:allocate=1000000 sum")) {
            assertThat(job.failure()).startsWith("rank 1 ").contains("8000000", "sharedMemory");
        }
    }

    private static void assertRefused(Result result, String message) {
        assertThat(result.exitCode()).as("%s", result).isNotZero();
        assertThat(result.out()).isEmpty();
        assertThat(result.err()).hasLineCount(1).contains(message).doesNotContain("Exception");
    }
}
