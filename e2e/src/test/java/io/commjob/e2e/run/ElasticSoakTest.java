package io.commjob.e2e.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Documents;
import io.commjob.e2e.harness.Repository;
import io.commjob.e2e.harness.Running;
import io.commjob.e2e.harness.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The soak's job whose pods change: seeded resizes, and faults in any of its processes, spares included. */
@RunsJobs
@Tag("slow")
class ElasticSoakTest {
    private static final int ROUNDS = Math.max(2, Integer.getInteger("soak.faults", 10) / 20);

    @Test
    @Timeout(value = 2, unit = TimeUnit.HOURS)
    void itAlwaysComesBackToItsSizeWithRightSums(@TempDir Path triggers) throws IOException, InterruptedException {
        String name = "soak" + UUID.randomUUID().toString().substring(0, 8);
        String manifest = """
                apiVersion: commjob.io/v1alpha1
                kind: CommJob
                metadata: {name: %s}
                spec:
                  sharedMemory: 4Mi
                  peerTimeout: 6s
                  successRoles: [worker]
                  runPolicy: {backoffLimit: 100000}
                  roles:
                    - {name: prepare, pods: 1, template: {spec: {containers: [{name: app, command: [echo, prepared]}]}}}
                    - name: server
                      pods: 1
                      template: &summing {spec: {terminationGracePeriodSeconds: 2, containers: [{name: app, command: [%s, %s]}]}}
                    - name: worker
                      pods: 2
                      minPods: 1
                      spares: 1
                      dependsOn: [{name: prepare, status: Complete}, {name: server, status: Ready}]
                      template: *summing
                """.formatted(name, Repository.ROOT.resolve("build/soak/rank"), triggers);
        Random random = new Random(Long.getLong("soak.seed", 1));
        try (Running job = Command.commjob("run", "--max-backoff", "1ms", "-f", "-")
                .input(manifest)
                .start()) {
            job.awaitOutput("^rank 2 of attempt \\d+ is ready");
            for (int round = 1; round <= ROUNDS; round++) {
                int workers = 1 + random.nextInt(3);
                Command.commjob("scale", name, "--pods", String.valueOf(workers))
                        .output();
                Thread.sleep(random.nextInt(1500));
                hitAnyProcess(job, random);

                Files.move(
                        Files.writeString(triggers.resolve("draft"), String.valueOf(round)),
                        triggers.resolve("probe"),
                        StandardCopyOption.ATOMIC_MOVE);
                job.awaitOutput("^attempt \\d+ passed probe " + round + "\n");
                Wait.untilAsserted(() -> assertThat(Documents.json(Command.commjob("status", name, "--json")
                                        .run()
                                        .out())
                                .path("pods")
                                .findValues("attached")
                                .stream()
                                .filter(attached -> attached.asBoolean()))
                        .hasSize(1 + workers));
            }
            Files.createFile(triggers.resolve("stop"));
            assertThat(job.finish().succeeded().out()).containsOnlyOnce("prepared");
            assertThat(job.err()).doesNotContain("WRONG RESULT", "\tat ");
        }
    }

    private static void hitAnyProcess(Running job, Random random) {
        List<ProcessHandle> processes = job.handle()
                .descendants()
                .filter(process ->
                        !Processes.variable(process.pid(), "COMMJOB_ROLE").isEmpty())
                .toList();
        long victim = processes.get(random.nextInt(processes.size())).pid();
        Command.of(
                        "bash",
                        "-c",
                        "kill -s \"$0\" \"$1\"",
                        random.nextBoolean() ? "TERM" : "KILL",
                        String.valueOf(victim))
                .run();
    }
}
