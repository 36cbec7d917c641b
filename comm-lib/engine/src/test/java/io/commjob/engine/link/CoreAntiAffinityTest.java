package io.commjob.engine.link;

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

class CoreAntiAffinityTest {
    private static final int OWN_CORE = 5;

    private final List<Integer> left = new ArrayList<>();
    private long nowNs;

    @Test
    void namesItsCoreOnlyToLaterPodsOfItsNode() {
        CoreAntiAffinity second = engine(1, 8, "a", "a", "a", "b");

        assertThat(IntStream.range(0, 4).map(second::coreFor))
                .containsExactly(
                        CoreAntiAffinity.NO_CORE, CoreAntiAffinity.NO_CORE, OWN_CORE, CoreAntiAffinity.NO_CORE);
    }

    @Test
    void namesNoCoreWhenEnginesOutnumberThem() {
        assertThat(engine(0, 2, "a", "a", "b").coreFor(1)).isEqualTo(OWN_CORE);
        assertThat(engine(0, 2, "a", "a", "a").coreFor(1)).isEqualTo(CoreAntiAffinity.NO_CORE);
    }

    @Test
    void leavesOnlyASharedCoreAndNotAgainAtOnce() {
        CoreAntiAffinity second = engine(1, 8, "a", "a");

        second.onSenderCore(CoreAntiAffinity.NO_CORE);
        second.onSenderCore(OWN_CORE + 1);
        assertThat(left).isEmpty();

        second.onSenderCore(OWN_CORE);
        nowNs += CoreAntiAffinity.MIN_MOVE_INTERVAL_NS - 1;
        second.onSenderCore(OWN_CORE);
        assertThat(left).containsExactly(OWN_CORE);

        nowNs++;
        second.onSenderCore(OWN_CORE);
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

    private CoreAntiAffinity engine(int self, int cores, String... nodes) {
        List<Membership.Pod> pods = IntStream.range(0, nodes.length)
                .mapToObj(pod -> new Membership.Pod("pod-" + pod, "worker", nodes[pod], "127.0.0.1", pod, 1))
                .toList();
        return new CoreAntiAffinity(new Membership(pods, self), cores, () -> nowNs, () -> OWN_CORE, left::add);
    }

    private static String allowedCores() throws IOException {
        return Files.readAllLines(Path.of("/proc/thread-self/status")).stream()
                .filter(line -> line.startsWith("Cpus_allowed_list:"))
                .findFirst()
                .orElseThrow();
    }
}
