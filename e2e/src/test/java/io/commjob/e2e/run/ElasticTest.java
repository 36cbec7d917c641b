package io.commjob.e2e.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Result;
import io.commjob.e2e.harness.Running;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Resizes, spares, node checks and the order of roles, under {@code commjob run}. */
@RunsJobs
class ElasticTest {
    private static final String HEAD = """
            apiVersion: commjob.io/v1alpha1
            kind: CommJob
            metadata: {name: roles}
            spec:
              sharedMemory: 1Mi
            """;

    @Test
    void aResizeLetsEveryRankSaveAndCountsAsNoFailure(@TempDir Path triggers) {
        try (ScriptedJob job = new ScriptedJob(triggers, 2, 1, "--min-pods 1", "checkpoint")) {
            job.awaitReady(0);
            assertThat(Command.commjob("scale", job.name, "--pods", "0").run().err())
                    .contains("from the job's minPods, 1,");

            Command.commjob("scale", job.name, "--pods", "3").output();
            job.rank(1, 2);
            job.awaitReady(1);
            assertThat(Command.commjob("stacks", job.name).output()).contains("ScriptedRank.checkpointOnSigterm");
            Command.commjob("scale", job.name, "--pods", "1").output();
            job.rank(2, 0);

            assertThat(job.running.out().lines())
                    .filteredOn(line -> line.endsWith("has saved a checkpoint"))
                    .hasSize(2 + 3);
            assertThat(job.running.err())
                    .contains("role worker goes from 2 pods to 3", "from 3 pods to 1")
                    .doesNotContain("commjob: attempt");
            job.running.signal("TERM");
            job.running.finish();
        }
    }

    @Test
    void aSpareTakesTheFirstPodsPlaceAndTheVariablesFollow() {
        String script = "echo attempt $COMMJOB_ATTEMPT: rank $RANK of $WORLD_SIZE, node $NODE_RANK of $PET_NNODES,"
                + " index $JOB_COMPLETION_INDEX, launcher $PPID; [ $COMMJOB_ATTEMPT = 1 ] || exec sleep 600";
        try (Running job = Command.commjob(
                        "run",
                        "--pods",
                        "2",
                        "--spares",
                        "1",
                        "--backoff-limit",
                        "1",
                        "--shared-memory",
                        "1Mi",
                        "--",
                        "sh",
                        "-c",
                        script)
                .start()) {
            String lost =
                    job.awaitOutput("attempt 0: rank 0 .* launcher (\\d+)\n").group(1);
            String kept =
                    job.awaitOutput("attempt 0: rank 1 .* launcher (\\d+)\n").group(1);
            List<String> before = job.handle()
                    .children()
                    .map(child -> "launcher " + child.pid() + "\n")
                    .toList();
            Running.signal("KILL", Long.parseLong(lost));

            String out = job.finish().succeeded().out();
            assertThat(out).contains("attempt 1: rank 1 of 2, node 1 of 2, index 1, launcher " + kept);
            assertThat(before)
                    .anyMatch(spare -> out.contains("attempt 1: rank 0 of 2, node 0 of 2, index 0, " + spare));
        }
    }

    @Test
    void rolesRunInTheirOrderAndHelpersAreStopped() {
        Result result = run(
                "  successRoles: [worker]\n  roles:\n"
                        + role("prepare", 1, "", "echo prepares in a world of $(WORLD_SIZE); touch data")
                        + role("server", 1, "", "echo serves as rank $RANK; touch serving; exec sleep 600")
                        + role(
                                "worker",
                                2,
                                "dependsOn: [{name: prepare, status: Complete}, {name: server, status: Ready}],",
                                "test -e data && until test -e serving; do sleep 0.1; done && echo works as rank $RANK of $WORLD_SIZE"));

        assertThat(result.succeeded().out().lines())
                .containsExactlyInAnyOrder(
                        "prepares in a world of 1", "serves as rank 0", "works as rank 1 of 3", "works as rank 2 of 3");
        assertThat(result.err()).contains("every rank of prepare exited with 0");
    }

    @Test
    void theChecksRunBeforeTheRanksAndOneThatFailsIsNamed() {
        String check =
                "  runPolicy: {backoffLimit: 1}\n  nodeCheck: {command: [sh, -c, 'echo disk full >&2; [ $COMMJOB_ATTEMPT$NODE_RANK != 01 ]']}\n";

        Result result = run(check + "  roles:\n" + role("worker", 3, "", "echo runs in attempt $COMMJOB_ATTEMPT"));

        assertThat(result.succeeded().out().lines()).hasSize(3).containsOnly("runs in attempt 1");
        assertThat(result.err())
                .containsPattern(
                        "attempt 0 failed: the node check of pod roles-worker-1 .* exited with code 1\n.*disk full");
    }

    @Test
    void whatCannotWorkIsRefused() {
        String cycle = role("a", 1, "", "true")
                + role("b", 1, "dependsOn: [{name: a, status: Complete}],", "true")
                + role("c", 1, "dependsOn: [{name: a, status: Ready}, {name: b, status: Complete}],", "true");
        assertThat(run("  roles:\n" + cycle).err()).contains("must both be ready for another role and have finished");
        assertThat(run("  roles:\n" + role("a", 3, "minPods: 2, podStep: 2,", "true"))
                        .err())
                .contains("multiples of podStep");
    }

    private static String role(String name, int pods, String fields, String script) {
        return "    - {name: %s, pods: %d, %s template: {spec: {containers: [{name: app, command: [sh, -c, '%s']}]}}}\n"
                .formatted(name, pods, fields, script);
    }

    private static Result run(String spec) {
        return Command.commjob("run", "-f", "-").input(HEAD + spec).run();
    }
}
