package io.commjob.e2e.cluster;

import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.OnCluster;
import io.commjob.e2e.harness.Repository;
import io.commjob.e2e.harness.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The hangs of the Python suite's unchanged Gloo script, as the job's condition shows them. It prints how soon. */
@OnCluster
@Tag("slow")
class GlooStallTest {

    @Test
    void theStalledConditionNamesTheRank(Cluster cluster, Namespace ns, @TempDir Path folder) throws IOException {
        Path faults = Files.writeString(folder.resolve("faults"), "slow\n");
        ns.apply("""
                apiVersion: commjob.io/v1alpha1
                kind: CommJob
                metadata: {name: j}
                spec: {sharedMemory: 1Mi, stallWarning: 2s, roles: [{name: w, pods: 2, ranksPerPod: 2, template: %s}]}
                """.formatted(TorchPods.template("comm-lib/python/tests/programs/hang.py", faults, folder, "")));
        Command commjob = cluster.command(Repository.DIST.resolve("bin/commjob").toString());
        ns.awaitLog("j-w-1", "slow steps ended");
        assertThat(commjob.with("status", "j", "--namespace", ns.name()).output())
                .containsPattern("STRAGGLER.*\n2 ");

        expect(ns, faults, "loader", "hang.py:\\d+ in __getitem__");
        assertThat(cluster.command(
                                Repository.DIST.resolve("bin/commjob").toString(),
                                "stacks",
                                "j",
                                "--namespace",
                                ns.name())
                        .output())
                .contains("\nrank 2\n", "3 ranks: 0-1,3");
        expect(ns, faults, "gil", "holds the GIL");
        expect(ns, faults, "stop", "stopped or frozen");
        ns.kubectl("exec", "j-w-1", "--", "killall", "-CONT", "python").output();
        expect(ns, faults, "subgroup", "hang.py:\\d+ in fault");
        expect(ns, faults, "skip", "instead of gloo:all_reduce; it is at .*hang.py:\\d+ in train");
    }

    private static void expect(Namespace ns, Path faults, String fault, String report) throws IOException {
        Files.writeString(faults, fault + "\n", APPEND);
        ns.awaitLog("j-w-1", ": " + fault + " begins");
        long startNs = System.nanoTime();
        Wait.untilAsserted(
                () -> assertThat(ns.get("commjob/j").at("/status/conditions").findValuesAsText("message"))
                        .anySatisfy(message -> assertThat(message).containsPattern("for rank 2 .*" + report)));
        System.out.printf(
                "%s: named after %d ms, with a stallWarning of 2 s%n",
                fault, (System.nanoTime() - startNs) / 1_000_000);
    }
}
