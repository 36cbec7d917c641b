package io.commjob.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.commjob.engine.harness.HeapAllocation;
import io.commjob.engine.harness.TestJob;
import org.junit.jupiter.api.Test;

/** The test network allocates, so each real transport's module checks the calls between pods. */
class SteadyStateTest {

    @Test
    void callsInOnePodAllocateNothingOnceWarm() {
        HeapAllocation.assertNoneOnceWarm(TestJob.pods(2));
    }

    @Test
    void anIdleEngineSleepsAndWakesForACallAndForItsEnd() {
        TestJob job = TestJob.pods(1).start();
        Thread engine = engineThread();
        try (job) {
            job.network.disableSleepTimeouts();
            job.run(session -> {
                await().until(() -> job.network.isAsleep(0));
                session.world().barrier();
            });
            await().until(() -> job.network.isAsleep(0));
        }
        assertThat(engine.isAlive()).isFalse();
    }

    private static Thread engineThread() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().equals("commjob-engine"))
                .findFirst()
                .orElseThrow();
    }
}
