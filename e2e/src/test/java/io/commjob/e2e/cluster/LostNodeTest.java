package io.commjob.e2e.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Wait;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** A whole node goes away. It holds the coordinator of one job, and the other pod of a second. */
@Isolated
class LostNodeTest extends TrainingJobs {
    private static final String NODE = "node3";

    /** A job, and which of its pods is on the node. */
    private record Victim(TrainingJob job, int index, RunningPod lost, RunningPod kept) {
        static Victim of(TrainingJob job, int index) {
            job.awaitRunning(0);
            assertThat(job.pod(index).node()).isEqualTo(NODE);
            return new Victim(job, index, job.pod(index), job.pod(1 - index));
        }

        void assertGoesOnElsewhere() {
            assertThat(job.awaitErrors(2 - 2 * index, 3 - 2 * index))
                    .allSatisfy(error -> assertThat(error).contains(lost.name(), NODE));
            // Until Kubernetes gives the node up, an attempt may be ordered that cannot start. It is not counted.
            job.awaitRunning(job.folder().awaitLaterAttempt());
            assertThat(job.status().path("restarts").asInt()).isLessThanOrEqualTo(1);
            assertThat(job.pod(index).node()).isNotEqualTo(NODE);
            assertThat(job.pod(1 - index).uid()).isEqualTo(kept.uid());
            assertThat(job.status().at("/lastFailure/pod").asText()).isEqualTo(lost.name());
        }
    }

    @Test
    void jobsMoveOffANodeThatIsCutOffAndIgnoreItsReturn() {
        List<Victim> victims = startVictims();

        cluster.cut(NODE);
        try {
            for (Victim victim : victims) {
                victim.assertGoesOnElsewhere();
                assertThat(victim.job().awaitErrors(2 * victim.index(), 2 * victim.index() + 1))
                        .allSatisfy(error ->
                                assertThat(error).contains(victim.kept().name()));
                assertThat(victim.lost().sidecar().isAlive()).isTrue();
            }
        } finally {
            cluster.heal(NODE);
        }

        for (Victim victim : victims) {
            Wait.untilAsserted(() -> assertThat(namespace.podNames())
                    .doesNotContain(victim.lost().name()));
            assertThat(victim.job().finish().path("attempt").asInt())
                    .isEqualTo(victim.job().folder().awaitLaterAttempt());
        }
    }

    @Test
    @Tag("slow")
    void jobsMoveOffANodeThatIsSwitchedOff() {
        List<Victim> victims = startVictims();

        cluster.stop(NODE);
        try {
            victims.forEach(Victim::assertGoesOnElsewhere);
            victims.forEach(victim -> victim.job().finish());
        } finally {
            cluster.start(NODE);
        }
    }

    private List<Victim> startVictims() {
        // A node that has just come back is tainted for a moment longer.
        Wait.untilAsserted(() ->
                assertThat(namespace.get("node/" + NODE).at("/spec/taints")).isEmpty());
        TrainingJob leaderless = job("leaderless").on(NODE, "node1").apply();
        TrainingJob tailless = job("tailless").on("node2", NODE).apply();
        return List.of(Victim.of(leaderless, 0), Victim.of(tailless, 1));
    }
}
