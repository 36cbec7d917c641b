package io.commjob.engine.harness;

import static io.commjob.client.DataType.FLOAT32;
import static io.commjob.client.Op.MIN;
import static io.commjob.client.Op.SUM;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.commjob.client.Buffer;
import io.commjob.client.Communicator;
import io.commjob.client.Session;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Arrays;

/** Checks that neither the engines' threads nor the ranks' allocate on the Java heap for a call. */
public final class HeapAllocation {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final Duration WARM_UP_TIMEOUT = Duration.ofMinutes(2);
    private static final int ROUNDS = 500;

    /** Sleeping and the ticks allocate a little. One object for any one call would be at least 16 bytes a round. */
    private static final long MAX_BYTES = 8L * ROUNDS;

    private HeapAllocation() {}

    /** Repeats a batch of calls until one batch allocates nothing at any rank or engine. The job must have two ranks. */
    public static void assertNoneOnceWarm(TestJob.Builder twoRanks) {
        twoRanks.run(session -> {
            long[] engines = Thread.getAllStackTraces().keySet().stream()
                    .filter(thread -> thread.getName().equals("commjob-engine"))
                    .mapToLong(Thread::threadId)
                    .toArray();
            assertThat(engines).isNotEmpty();
            Runnable round = round(session);
            long deadlineNs = System.nanoTime() + WARM_UP_TIMEOUT.toNanos();
            int[] everyRankPassed = {0};
            while (everyRankPassed[0] == 0) {
                long before = allocatedBytes(engines);
                for (int i = 0; i < ROUNDS; i++) {
                    round.run();
                }
                long bytes = allocatedBytes(engines) - before;
                if (System.nanoTime() - deadlineNs > 0) {
                    assertThat(bytes).as("bytes allocated in %d rounds", ROUNDS).isLessThan(MAX_BYTES);
                }
                everyRankPassed[0] = bytes < MAX_BYTES ? 1 : 0;
                session.world().allReduce(Buffer.wrap(everyRankPassed), MIN);
            }
        });
    }

    /** Covers data inside a frame and beside one, in the arena, in a bounce buffer and streamed. */
    private static Runnable round(Session session) {
        Communicator world = session.world();
        Buffer input = session.allocate(FLOAT32, 1000);
        Buffer output = session.allocate(FLOAT32, 1000);
        Buffer large = session.allocate(FLOAT32, 50_000);
        Buffer small = Buffer.wrap(new float[10]);
        Buffer streamed = Buffer.wrap(new float[20_000]);
        return () -> {
            world.allReduce(input, output, SUM);
            world.allReduce(large, SUM);
            world.allReduce(small, SUM);
            world.allReduce(streamed, SUM);
            world.barrier();
        };
    }

    private static long allocatedBytes(long[] engines) {
        return Arrays.stream(THREADS.getThreadAllocatedBytes(engines)).sum() + THREADS.getCurrentThreadAllocatedBytes();
    }
}
