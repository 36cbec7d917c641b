package io.commjob.engine;

import static io.commjob.client.DataType.FLOAT32;
import static io.commjob.client.Op.SUM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.management.ThreadMXBean;
import io.commjob.client.Buffer;
import io.commjob.client.Communicator;
import io.commjob.client.Session;
import io.commjob.engine.harness.TestJob;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** With one pod, since the test network allocates; the transports' own suite covers the rest of the path. */
class SteadyStateTest {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final int ROUNDS = 1000;

    @Test
    void callsAllocateNothingOnceWarm() {
        try (TestJob job = TestJob.pods(1).start();
                Session session = job.open(0)) {
            long engine = engineThread().threadId();
            Communicator world = session.world();
            Buffer input = session.allocate(FLOAT32, 1000);
            Buffer output = session.allocate(FLOAT32, 1000);
            Buffer small = Buffer.wrap(new float[10]);
            Buffer streamed = Buffer.wrap(new float[20_000]);
            // Sleeping and the ticks may allocate a little, but one object for each call would be 64 bytes a round.
            await().atMost(Duration.ofMinutes(3)).pollInSameThread().untilAsserted(() -> {
                long before = THREADS.getThreadAllocatedBytes(engine) + THREADS.getCurrentThreadAllocatedBytes();
                for (int round = 0; round < ROUNDS; round++) {
                    world.allReduce(input, output, SUM);
                    world.allReduce(small, SUM);
                    world.allReduce(streamed, SUM);
                    world.barrier();
                }
                long after = THREADS.getThreadAllocatedBytes(engine) + THREADS.getCurrentThreadAllocatedBytes();
                assertThat(after - before).isLessThan(8L * ROUNDS);
            });
        }
    }

    @Test
    void anIdleEngineSleepsAndWakesForACallAndForItsEnd() {
        TestJob job = TestJob.pods(1).start();
        Thread engine = engineThread();
        try (job) {
            job.network.stopTheAlarmClock();
            job.run(session -> {
                await().until(() -> engine.getState() == Thread.State.TIMED_WAITING);
                session.world().barrier();
            });
            await().until(() -> engine.getState() == Thread.State.TIMED_WAITING);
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
