package io.commjob.engine;

import static io.commjob.engine.harness.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.commjob.client.CommJobException.Reason;
import io.commjob.client.Request;
import io.commjob.client.Session;
import io.commjob.engine.harness.TestJob;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** A broken link may be only an effect of another failure, so the engine reports it and waits for the verdict. */
class LinkFailureTest {
    @Test
    void callsFailWithTheCoordinatorsVerdictHoweverLateItComes() {
        try (TestJob job = TestJob.pods(1, 1).start();
                Session session = job.open(0)) {
            Request barrier = session.world().barrierAsync();
            job.network.reportBroken(0, 1, "connection reset");
            await().until(() -> job.events.contains("link failed: 1"));
            assertThat(barrier.await(Duration.ofSeconds(1))).isFalse();

            job.engine(0).abort("Rank 1 was killed.");

            assertFails(barrier::await, Reason.ABORTED, "Rank 1 was killed.");
        }
    }

    @Test
    void withNoVerdictTheErrorNamesBothEndsOfTheFirstBrokenLink() {
        try (TestJob job =
                        TestJob.pods(1, 1, 1).frozenAfter(Duration.ofSeconds(3)).start();
                Session session = job.open(0)) {
            Request barrier = session.world().barrierAsync();
            job.network.reportBroken(0, 2, "connection reset");
            job.network.reportBroken(0, 1, "connection refused");

            assertFails(
                    barrier::await, Reason.ABORTED, "from pod p0, node n0 to pod p2, node n1 broke: connection reset");
            assertThat(job.events).containsExactly("link failed: 2");
        }
    }
}
