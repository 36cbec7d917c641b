package io.commjob.e2e.operator;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.OnCluster;
import io.commjob.e2e.harness.Running;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

@OnCluster
@Isolated
class OperatorCrashTest {
    private static final int KILLS = 5;

    @Test
    void killsAtRandomMomentsLoseAndRepeatNothing(Namespace ns, Cluster cluster) throws InterruptedException {
        Operator operator = new Operator(cluster);
        Manifest.of("healthy", 1, "echo attempt $COMMJOB_ATTEMPT; " + Manifest.WAIT_FOR_RELEASE)
                .applyIn(ns);
        Jobs.await(ns, "healthy", "Running");
        String announce = "echo attempt $COMMJOB_ATTEMPT; ";

        try (Running pods = ns.kubectl(
                        "get",
                        "pods",
                        "--watch",
                        "--no-headers",
                        "--output=custom-columns=:metadata.name,:metadata.uid")
                .start()) {
            pods.awaitOutput("healthy-w-0");
            Manifest.of("recovers", 2, announce + "[ $RANK = 0 -o $COMMJOB_ATTEMPT = 3 ]")
                    .applyIn(ns);
            Manifest.of("fails", 1, announce + "exit 5")
                    .policy("backoffLimit: 4")
                    .applyIn(ns);
            Manifest.of("loses", 1, "[ $COMMJOB_ATTEMPT = 2 ] || kill -KILL $PPID")
                    .pod("shareProcessNamespace: true")
                    .applyIn(ns);

            Random random = new Random(7);
            for (int kill = 0; kill < KILLS; kill++) {
                operator.killLeader();
                // The first standby takes over by itself, when the lease expires.
                if (kill > 0) {
                    operator.expireLease();
                }
                operator.leader();
                Thread.sleep(random.nextInt(2500));
            }

            assertThat(Jobs.await(ns, "recovers", "Succeeded").path("restarts").asInt())
                    .isEqualTo(3);
            assertThat(Jobs.await(ns, "loses", "Succeeded").path("restarts").asInt())
                    .isEqualTo(2);
            JsonNode failed = Jobs.await(ns, "fails", "Failed");
            assertThat(failed.path("restarts").asInt()).isEqualTo(4);
            assertThat(failed.at("/lastFailure/exitCode").asInt()).isEqualTo(5);

            assertThat(pods.out()
                            .lines()
                            .map(line -> line.replaceAll(" +", " "))
                            .distinct()
                            .map(line -> line.split(" ", -1)[0]))
                    .as("every pod that ever existed")
                    .containsExactlyInAnyOrder(
                            "healthy-w-0",
                            "recovers-w-0",
                            "recovers-w-1",
                            "fails-w-0",
                            "loses-w-0",
                            "loses-w-0-a1",
                            "loses-w-0-a2");
        } finally {
            operator.awaitReady();
        }
        assertThat(attempts(ns.finalLogs("recovers-w-1"))).containsExactly("0", "1", "2", "3");
        assertThat(attempts(ns.finalLogs("fails-w-0"))).containsExactly("0", "1", "2", "3", "4");
        assertThat(attempts(ns.logs("healthy-w-0"))).containsExactly("0");
    }

    private static List<String> attempts(String log) {
        return log.lines()
                .filter(line -> line.startsWith("attempt "))
                .map(line -> line.substring("attempt ".length()))
                .toList();
    }
}
