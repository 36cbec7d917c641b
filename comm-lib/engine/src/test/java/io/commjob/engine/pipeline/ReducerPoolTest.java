package io.commjob.engine.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReducerPoolTest {
    private final AtomicInteger wakeUps = new AtomicInteger();
    private final ReducerPool pool = new ReducerPool(3, wakeUps::incrementAndGet);
    private int ended;

    @AfterEach
    void close() {
        assertThat(pool.close()).isTrue();
    }

    @Test
    void eachTaskRunsOnceBeforeItEnds() {
        int[] runs = new int[ReducerPool.MAX_TASKS];
        for (int batch = 1; batch <= 2000; batch++) {
            for (int task = 0; pool.hasRoom(); task++) {
                int index = task;
                pool.submit(task(() -> runs[index]++), batch % 2 == 0);
            }
            pollUntilEnded(batch * ReducerPool.MAX_TASKS);
            assertThat(runs).containsOnly(batch);
        }
    }

    @Test
    void tasksRunSideBySideAndWorkersEndOnClose() {
        Set<Thread> threads = ConcurrentHashMap.newKeySet();
        for (int task = 0; task < 4; task++) {
            pool.submit(
                    task(() -> {
                        threads.add(Thread.currentThread());
                        await().until(() -> threads.size() == 4);
                    }),
                    true);
        }
        pollUntilEnded(4);
        pool.close();
        assertThat(threads).filteredOn(Thread::isAlive).containsExactly(Thread.currentThread());
    }

    @Test
    void theEngineLeavesATaskOfANetworkCallToTheWorkers() {
        Set<Thread> threads = ConcurrentHashMap.newKeySet();
        while (pool.hasRoom()) {
            pool.submit(task(() -> threads.add(Thread.currentThread())), false);
        }
        pollUntilEnded(ReducerPool.MAX_TASKS);
        assertThat(threads).isNotEmpty().doesNotContain(Thread.currentThread());
    }

    @Test
    void aWorkerWakesAnEngineThatSleeps() {
        CompletableFuture<Boolean> asleep = new CompletableFuture<>();
        pool.submit(task(asleep::join), false);
        assertThat(pool.announceAsleep()).isTrue();
        asleep.complete(true);
        await().until(() -> wakeUps.get() == 1);
        assertThat(pool.announceAsleep())
                .as("may sleep before it has ended the task")
                .isFalse();
    }

    @Test
    void aFaultInATaskReachesTheEngine() {
        pool.submit(
                task(() -> {
                    throw new ArithmeticException("lost");
                }),
                false);
        assertThatThrownBy(() -> pollUntilEnded(1)).hasMessageContaining("lost");
    }

    @ParameterizedTest
    @CsvSource({"1, 1, 8, 0", "2, 1, 4, 1", "2, 2, 2, 0", "8, 1, 8, 7", "128, 1, 1, 2", "128, 1, 8, 15", "16, 4, 8, 3"})
    void growsWithTheCoresAndTheRanks(int cores, int podsOnNode, int ranks, int workers) {
        assertThat(ReducerPool.sizeFor(cores, podsOnNode, ranks)).isEqualTo(workers);
    }

    private void pollUntilEnded(int count) {
        long deadlineNs = System.nanoTime() + TimeUnit.MINUTES.toNanos(1);
        while (ended < count && System.nanoTime() - deadlineNs < 0) {
            if (pool.poll() == 0) {
                Thread.yield();
            }
        }
        assertThat(ended).isEqualTo(count);
    }

    private ReducerPool.Task task(Runnable work) {
        return new ReducerPool.Task() {
            @Override
            void run() {
                work.run();
            }

            @Override
            void onEnded() {
                ended++;
            }
        };
    }
}
