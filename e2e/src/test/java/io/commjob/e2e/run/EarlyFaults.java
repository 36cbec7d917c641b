package io.commjob.e2e.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Wait;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.IntSupplier;

/** Freezes or kills any process of a job of e2e/soak/rank.c while an attempt starts, and waits for the job to recover. */
final class EarlyFaults {
    private static final int MAX_DELAY_MS = 400;

    private final ScriptedJob job;
    private final Random random;
    private final IntSupplier pods;
    private int count;

    EarlyFaults(ScriptedJob job, Random random, IntSupplier pods) {
        this.job = job;
        this.random = random;
        this.pods = pods;
    }

    int count() {
        return count;
    }

    /** Returns the attempt that then runs. Any that failed in between must have blamed the pod that was hit. */
    int injectInto(int attempt) throws InterruptedException {
        int pod = pods.getAsInt();
        int kind = random.nextInt(3);
        String signal = random.nextBoolean() ? "STOP" : "KILL";
        Thread.sleep(random.nextInt(MAX_DELAY_MS));
        ProcessHandle victim = Wait.forValue(
                "a process to hit",
                Wait.TIMEOUT,
                () -> find(pod, kind)
                        .filter(process ->
                                Command.of("bash", "-c", "kill -s \"$0\" \"$1\"", signal, Long.toString(process.pid()))
                                                .run()
                                                .exitCode()
                                        == 0));
        String what = "SIG%s to the %s of pod %d, before attempt %d"
                .formatted(signal, List.of("sidecar", "launcher", "rank").get(kind), pod, attempt);
        // A frozen process must be noticed and ended too.
        Wait.untilAsserted(() -> assertThat(victim.isAlive()).as(what).isFalse());

        job.trigger("probe", Integer.toString(++count));
        int healthy = Integer.parseInt(job.running
                .awaitOutput("^attempt (\\d+) passed probe " + count + "\n")
                .group(1));
        for (int failed = attempt; failed < healthy; failed++) {
            assertThat(job.running
                            .awaitOutput("^commjob: attempt " + failed + " failed: (.*)\n")
                            .group(1))
                    .as(what)
                    .contains(job.pod(pod));
        }
        return healthy;
    }

    private Optional<ProcessHandle> find(int pod, int kind) {
        Optional<ProcessHandle> child = job.child(
                        pod, kind == 0 ? ScriptedJob.SIDECAR_INDEX : ScriptedJob.LAUNCHER_INDEX)
                .flatMap(ProcessHandle::of);
        return kind < 2 ? child : child.flatMap(launcher -> launcher.children().findFirst());
    }
}
