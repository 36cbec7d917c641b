package io.commjob.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.commjob.engine.api.Membership;
import io.commjob.engine.system.Libc;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class NeighboursTest {
    private static final int OWN_CORE = 5;

    private final List<Integer> left = new ArrayList<>();
    private long nowNs;

    @Test
    void namesItsCoreOnlyToLaterPodsOfItsNode() {
        Neighbours second = engine(1, 8, "a", "a", "a", "b");

        assertThat(IntStream.range(0, 4).map(second::coreFor))
                .containsExactly(Neighbours.NO_CORE, Neighbours.NO_CORE, OWN_CORE, Neighbours.NO_CORE);
    }

    @Test
    void namesNoCoreWhenEnginesOutnumberThem() {
        assertThat(engine(0, 2, "a", "a", "b").coreFor(1)).isEqualTo(OWN_CORE);
        assertThat(engine(0, 2, "a", "a", "a").coreFor(1)).isEqualTo(Neighbours.NO_CORE);
    }

    @Test
    void leavesOnlyASharedCoreAndNotAgainAtOnce() {
        Neighbours second = engine(1, 8, "a", "a");

        second.heard(Neighbours.NO_CORE);
        second.heard(OWN_CORE + 1);
        assertThat(left).isEmpty();

        second.heard(OWN_CORE);
        nowNs += Neighbours.BETWEEN_MOVES_NS - 1;
        second.heard(OWN_CORE);
        assertThat(left).containsExactly(OWN_CORE);

        nowNs++;
        second.heard(OWN_CORE);
        assertThat(left).containsExactly(OWN_CORE, OWN_CORE);
    }

    @Test
    void aRealThreadMovesAndKeepsAllItsCores() throws IOException {
        String allowed = allowedCores();
        assumeTrue(allowed.matches(".*[-,].*"), "This needs two cores.");
        int moved = 0;

        for (int i = 0; i < 100; i++) {
            int core = Libc.currentCpu();
            Libc.migrateFromCpu(core);
            moved += Libc.currentCpu() == core ? 0 : 1;
        }

        // Linux may move it straight back, but hardly ever does.
        assertThat(moved).isGreaterThan(50);
        assertThat(allowedCores()).isEqualTo(allowed);
    }

    private Neighbours engine(int self, int cores, String... nodes) {
        List<Membership.Pod> pods = IntStream.range(0, nodes.length)
                .mapToObj(pod -> new Membership.Pod("pod-" + pod, "worker", nodes[pod], "127.0.0.1", pod, 1))
                .toList();
        return new Neighbours(new Membership(pods, self), cores, () -> nowNs, () -> OWN_CORE, left::add);
    }

    private static String allowedCores() throws IOException {
        return Files.readAllLines(Path.of("/proc/thread-self/status")).stream()
                .filter(line -> line.startsWith("Cpus_allowed_list:"))
                .findFirst()
                .orElseThrow();
    }
}
