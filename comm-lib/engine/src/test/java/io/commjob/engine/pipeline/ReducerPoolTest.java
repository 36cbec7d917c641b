package io.commjob.engine.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ReducerPoolTest {
    private final ReducerPool pool = new ReducerPool(3);

    @AfterEach
    void close() {
        pool.close();
    }

    @Test
    void eachTaskHasRunOnceWhenItsBatchEnds() {
        int[] runs = new int[ReducerPool.MAX_TASKS];
        for (int batch = 1; batch <= 2000; batch++) {
            for (int task = 0; pool.hasRoom(); task++) {
                int index = task;
                pool.add(() -> runs[index]++);
            }
            pool.runAll();
            assertThat(runs).containsOnly(batch);
        }
    }

    @Test
    void tasksRunSideBySideAndWorkersEndOnClose() {
        Set<Thread> threads = ConcurrentHashMap.newKeySet();
        for (int task = 0; task < 4; task++) {
            pool.add(() -> {
                threads.add(Thread.currentThread());
                await().until(() -> threads.size() == 4);
            });
        }
        pool.runAll();
        pool.close();
        await().until(() -> threads.stream().filter(Thread::isAlive).count() == 1);
    }

    @Test
    void aFaultInATaskReachesTheEngine() {
        pool.add(() -> {});
        pool.add(() -> {
            throw new ArithmeticException("lost");
        });
        assertThatThrownBy(pool::runAll).hasMessageContaining("lost");
    }
}
