package io.commjob.engine;

import static io.commjob.client.Op.SUM;
import static io.commjob.engine.harness.Failures.assertFails;
import static org.awaitility.Awaitility.await;

import io.commjob.client.Buffer;
import io.commjob.client.CommJobException.Reason;
import io.commjob.client.Communicator;
import io.commjob.engine.api.EngineSnapshot;
import io.commjob.engine.harness.TestJob;
import org.junit.jupiter.api.Test;

/** A pod hears of a failure while it still ends an earlier collective, which is sound. */
class LaggingPodTest {
    @Test
    void itEndsTheCallBeforeAMismatch() {
        try (TestJob job = TestJob.pods(1, 2, 1).start()) {
            job.network.block(0, 2);
            job.run(session -> {
                Communicator world = session.world();
                world.barrier();
                assertFails(
                        () -> world.allReduce(Buffer.wrap(new float[session.rank()]), SUM),
                        Reason.MISMATCH,
                        "collective #2");
                if (session.rank() == 1) {
                    unblockOnceTheLaggingPodKnows(job);
                }
            });
        }
    }

    @Test
    void itEndsTheCallBeforeARankLeft() {
        try (TestJob job = TestJob.pods(1, 1, 1).start()) {
            job.network.block(0, 2);
            job.run(session -> {
                Communicator world = session.world();
                world.barrier();
                if (session.rank() == 1) {
                    world.barrierAsync();
                    session.close();
                    unblockOnceTheLaggingPodKnows(job);
                } else {
                    assertFails(world::barrier, Reason.PEER_GONE, "ank 1");
                }
            });
        }
    }

    /** Pod 2 lags for want of pod 0's data, and hears of the failure from pod 1. */
    private static void unblockOnceTheLaggingPodKnows(TestJob job) {
        await().until(() -> traffic(job, 1, 2).bytesSent() == traffic(job, 2, 1).bytesReceived());
        job.network.unblockAll();
    }

    private static EngineSnapshot.Traffic traffic(TestJob job, int pod, int peer) {
        return job.engine(pod).snapshot().traffic().stream()
                .filter(link -> link.pod() == peer)
                .findFirst()
                .orElseThrow();
    }
}
