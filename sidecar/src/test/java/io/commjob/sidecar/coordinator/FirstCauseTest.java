package io.commjob.sidecar.coordinator;

import static io.commjob.sidecar.coordinator.SimulatedJob.peer;
import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.control.protocol.Message.Fault;
import io.commjob.control.status.Cause;
import io.commjob.control.status.Cause.Kind;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class FirstCauseTest {
    private static final Fault LINK = Fault.of(Cause.ofPod(Kind.LINK_FAILED, "link", 1, "p"));

    private final Map<Integer, Integer> blockers = new HashMap<>();
    private final FirstCause first =
            new FirstCause(() -> List.of(peer(0), peer(1), peer(2)), rank -> blockers.getOrDefault(rank, rank));

    @Test
    void aRankThatFailsByItselfIsTheCauseAtOnce() {
        assertThat(first.offer(exit(3, null, null)))
                .contains(exit(3, null, null).cause());
    }

    @Test
    void theCulpritIsTheCauseEvenIfItsVictimIsReportedFirst() {
        assertThat(first.offer(exit(0, 3, "rank 3 is gone"))).isEmpty();
        assertThat(first.offer(exit(1, null, null)))
                .as("a bystander that fails in the cascade")
                .isEmpty();
        assertThat(first.offer(exit(3, null, null)).orElseThrow().rank()).isEqualTo(3);
    }

    @Test
    void aDeathIsTheCauseEvenIfABrokenLinkIsReportedFirst() {
        Cause death = Cause.ofPod(Kind.SIDECAR_LOST, "died", 1, "p");
        assertThat(first.offer(LINK)).isEmpty();
        assertThat(first.offer(Fault.of(death))).contains(death);
    }

    @Test
    void aBrokenLinkWithNoOtherFaultIsTheCause() {
        first.offer(LINK);
        first.offer(exit(0, null, "aborted"));
        assertThat(first.best().cause()).isEqualTo(LINK.cause());
    }

    @Test
    void blameIsFollowedToTheRankThatNeverFailed() {
        first.offer(exit(0, 2, "rank 2 is gone"));
        first.offer(exit(2, 5, "rank 5 exited with code 0"));
        Cause cause = first.best().cause();
        assertThat(cause.kind()).isEqualTo(Kind.RANK_MISSING);
        assertThat(cause.message())
                .isEqualTo("rank 5 (pod train-worker-2, node n2) left others waiting: rank 5 exited with code 0");
        assertThat(cause.exitCode())
                .as("a victim's code must not match the job's fatal codes")
                .isNull();
    }

    @Test
    void aNeighbourThatWasItselfStalledIsNotBlamed() {
        first.offer(exit(0, 2, "timed out"));
        blockers.put(2, 4);
        assertThat(first.best().cause().rank()).isEqualTo(4);
    }

    @Test
    void ofRanksThatBlameEachOtherTheFirstIsReportedWithItsError() {
        first.offer(exit(0, 1, "timed out"));
        first.offer(exit(1, 0, "timed out too"));
        assertThat(first.best().cause().message()).isEqualTo("rank 0 failed after a call failed: timed out");
    }

    private static Fault exit(int rank, Integer blamed, String error) {
        return new Fault(
                new Cause(Kind.RANK_FAILED, "rank " + rank + " failed", rank / 2, "p", rank, 1, null, ""),
                blamed,
                false,
                error);
    }
}
