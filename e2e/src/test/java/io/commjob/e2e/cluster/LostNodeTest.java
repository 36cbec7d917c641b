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
    private record AffectedJob(TrainingJob job, int index, RunningPod lost, RunningPod kept) {
        static AffectedJob of(TrainingJob job, int index) {
            job.awaitRunning(0);
            assertThat(job.pod(index).node()).isEqualTo(NODE);
            return new AffectedJob(job, index, job.pod(index), job.pod(1 - index));
        }

        void assertContinuesOnAnotherNode() {
            assertThat(job.awaitErrors(2 - 2 * index, 3 - 2 * index))
                    .allSatisfy(error -> assertThat(error).contains(lost.name(), NODE));
            // Until Kubernetes marks the node as lost, an attempt may be ordered that cannot start. It is not counted.
            job.awaitRunning(job.folder().awaitLaterAttempt());
            assertThat(job.status().path("restarts").asInt()).isZero();
            assertThat(job.status().path("disruptions").asInt()).isPositive();
            assertThat(job.pod(index).node()).isNotEqualTo(NODE);
            assertThat(job.pod(1 - index).uid()).isEqualTo(kept.uid());
            assertThat(job.status().at("/lastFailure/pod").asText()).isEqualTo(lost.name());
        }
    }

    @Test
    void jobsMoveOffANodeThatIsCutOffAndIgnoreItsReturn() {
        List<AffectedJob> affectedJobs = startJobs();

        cluster.cut(NODE);
        try {
            for (AffectedJob affected : affectedJobs) {
                affected.assertContinuesOnAnotherNode();
                assertThat(affected.job().awaitErrors(2 * affected.index(), 2 * affected.index() + 1))
                        .allSatisfy(error ->
                                assertThat(error).contains(affected.kept().name()));
                assertThat(affected.lost().sidecar().isAlive()).isTrue();
            }
        } finally {
            cluster.heal(NODE);
        }

        for (AffectedJob affected : affectedJobs) {
            Wait.untilAsserted(() -> assertThat(namespace.podNames())
                    .doesNotContain(affected.lost().name()));
            assertThat(affected.job().finish().path("attempt").asInt())
                    .isEqualTo(affected.job().folder().awaitLaterAttempt());
        }
    }

    @Test
    @Tag("slow")
    void jobsMoveOffANodeThatIsSwitchedOff() {
        List<AffectedJob> affectedJobs = startJobs();

        cluster.stop(NODE);
        try {
            affectedJobs.forEach(AffectedJob::assertContinuesOnAnotherNode);
            affectedJobs.forEach(affected -> affected.job().finish());
        } finally {
            cluster.start(NODE);
        }
    }

    private List<AffectedJob> startJobs() {
        // A node that has just come back is tainted for a moment longer.
        Wait.untilAsserted(() ->
                assertThat(namespace.get("node/" + NODE).at("/spec/taints")).isEmpty());
        TrainingJob first = job("first").on(NODE, "node1").apply();
        TrainingJob second = job("second").on("node2", NODE).apply();
        return List.of(AffectedJob.of(first, 0), AffectedJob.of(second, 1));
    }
}
