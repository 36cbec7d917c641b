package io.commjob.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class CrewTest {
    private final Crew crew = new Crew(3);

    @AfterEach
    void dismiss() {
        crew.dismiss();
    }

    @Test
    void eachTaskHasRunOnceWhenItsBatchEnds() {
        int[] runs = new int[Crew.MOST_TASKS];
        for (int batch = 1; batch <= 2000; batch++) {
            for (int task = 0; crew.hasRoom(); task++) {
                int index = task;
                crew.add(() -> runs[index]++);
            }
            crew.finish();
            assertThat(runs).containsOnly(batch);
        }
    }

    @Test
    void tasksRunSideBySideAndHelpersEndWhenDismissed() {
        Set<Thread> threads = ConcurrentHashMap.newKeySet();
        for (int task = 0; task < 4; task++) {
            crew.add(() -> {
                threads.add(Thread.currentThread());
                await().until(() -> threads.size() == 4);
            });
        }
        crew.finish();
        crew.dismiss();
        await().until(() -> threads.stream().filter(Thread::isAlive).count() == 1);
    }

    @Test
    void aFaultInATaskReachesTheEngine() {
        crew.add(() -> {});
        crew.add(() -> {
            throw new ArithmeticException("lost");
        });
        assertThatThrownBy(crew::finish).hasMessageContaining("lost");
    }
}
