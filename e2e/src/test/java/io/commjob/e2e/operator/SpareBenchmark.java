package io.commjob.e2e.operator;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.OnCluster;
import io.commjob.e2e.harness.Repository;
import io.commjob.e2e.harness.Wait;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** {@code make bench-spares}: from the deletion of a pod to the next attempt's first allreduce, with ranks in C. */
@OnCluster
class SpareBenchmark {
    private static final int ROUNDS = 3;

    @Test
    @Timeout(value = 15, unit = TimeUnit.MINUTES)
    void aSpareTakesOverWithinThreeSeconds(Namespace ns, @TempDir Path folder) throws IOException {
        Files.copy(Repository.ROOT.resolve("build/soak/rank"), folder.resolve("rank"));
        List<Long> withSpare = new ArrayList<>();
        List<Long> without = new ArrayList<>();
        for (int round = 0; round < ROUNDS; round++) {
            withSpare.add(recoveryMs(ns, folder, "spare" + round, 1));
            without.add(recoveryMs(ns, folder, "plain" + round, 0));
        }

        System.out.printf("with a spare: %s ms; without: %s ms%n", withSpare, without);
        assertThat(withSpare.stream().sorted().toList().get(ROUNDS / 2)).isLessThan(3000);
    }

    /** A job for each round, since a second loss in a row waits for its back-off. */
    private static long recoveryMs(Namespace ns, Path folder, String job, int spares) {
        Manifest.of(job, 2, "exec /shared/rank /shared")
                .role("spares: " + spares)
                .pod("securityContext: {runAsUser: 0}, volumes: [{name: shared, hostPath: {path: " + folder + "}}]")
                .app("volumeMounts: [{name: shared, mountPath: /shared}]")
                .applyIn(ns);
        Jobs.awaitStatus(
                ns,
                job,
                status -> status.at("/roles/0/running").asInt() == 2 + spares
                        && status.path("phase").asText().equals("Running"));
        List<String> members = Pattern.compile("\\d+")
                .matcher(Jobs.status(ns, job).at("/membership/members").asText("0,1"))
                .results()
                .map(index -> job + "-w-" + index.group())
                .toList();
        ns.awaitLog(members.getFirst(), "attempt 0 is ready");

        ns.kubectl("delete", "pod/" + members.getLast(), "--wait=false").output();
        long deletedMs = System.currentTimeMillis();
        long readyMs = Wait.forValue(
                "the next attempt",
                Wait.TIMEOUT,
                () -> Pattern.compile("attempt 1 is ready at (\\d+)")
                        .matcher(ns.logs(members.getFirst()))
                        .results()
                        .findFirst()
                        .map(match -> Long.valueOf(match.group(1))));
        ns.kubectl("delete", "commjob/" + job, "--cascade=foreground").output();
        return readyMs - deletedMs;
    }
}
