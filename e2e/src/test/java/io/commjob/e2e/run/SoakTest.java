package io.commjob.e2e.run;

import static io.commjob.e2e.harness.Running.signal;
import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Repository;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Injects seeded random faults into self-checking jobs. {@code -Dsoak.faults} sets how many, and {@code -Dsoak.seed}
 * which. In each job one sidecar gets no fault, and its memory and descriptors must stay flat over all the attempts.
 * Most jobs have ranks in C, which start faster. They also get a second fault while they start and restart.
 */
@RunsJobs
class SoakTest {
    private static final int FAULTS = Integer.getInteger("soak.faults", 10);
    private static final long SEED = Long.getLong("soak.seed", 1);
    private static final int PODS = 3;
    private static final int C_JOBS = Math.clamp(FAULTS / 100, 1, 7);
    private static final int JAVA_FAULTS = Math.max(5, FAULTS / 25);
    private static final int C_FAULTS = Math.max(5, Math.ceilDiv(FAULTS - JAVA_FAULTS, C_JOBS));
    private static final int RANKS_PER_POD = 2;
    private static final String FLAGS = "--backoff-limit 100000 --max-backoff 1ms --peer-timeout 6s";

    /** An eviction sends SIGTERM to all ranks, so any of them may exit first. */
    private static final String DRAINED = "Rank \\d+ \\(.*\\) (vanished|exited with code 143|was killed by SIGTERM)";

    /** Start-up, the compiler and the heap's growth are over after this many attempts. */
    private static final int WARM_ATTEMPTS = 20;

    /** The fewest samples in each of the two windows that are compared. A job goes on until they cannot overlap. */
    private static final int MIN_WINDOW = 2;

    private enum Fault {
        KILL_RANK,
        TERMINATE_RANK,
        EXIT_WITH_ERROR,
        EXIT_WITH_ZERO,
        STOP_RANK,
        KILL_SIDECAR,
        FREEZE_SIDECAR,
        KILL_LAUNCHER,
        EVICT_POD;

        boolean hitsPod() {
            return compareTo(KILL_SIDECAR) >= 0;
        }
    }

    private record ResourceUsage(long descriptors, long threads, long memoryKib) {
        static ResourceUsage of(long pid) {
            return new ResourceUsage(
                    Processes.descriptors(pid),
                    Processes.status(pid, "Threads"),
                    Processes.status(pid, "RssAnon") + Processes.status(pid, "RssShmem"));
        }
    }

    /** Job 0 has ranks in Java. */
    static IntStream jobs() {
        return IntStream.rangeClosed(0, C_JOBS);
    }

    @ParameterizedTest(name = "job {0}")
    @MethodSource("jobs")
    @Timeout(value = 2, unit = TimeUnit.HOURS)
    void everyFaultIsBlamedOnItsCulpritAndLeavesNoTrace(int number, @TempDir Path triggers)
            throws InterruptedException {
        Random random = new Random(SEED * 100 + number);
        int spared = number % 2 == 0 ? 0 : PODS - 1;
        boolean inC = number > 0;
        List<String> command = inC
                ? List.of(Repository.ROOT.resolve("build/soak/rank").toString(), triggers.toString())
                : ScriptedJob.rankCommand(triggers, "ready timeout=8000 loop");
        List<Fault> remaining = new ArrayList<>();
        List<ResourceUsage> samples = new ArrayList<>();
        int faults = 0;
        try (ScriptedJob job = new ScriptedJob(Command.commjob(), triggers, PODS, RANKS_PER_POD, FLAGS, command)) {
            EarlyFaults early = new EarlyFaults(job, random, () -> (spared + 1 + random.nextInt(PODS - 1)) % PODS);
            int attempt = inC ? early.injectInto(0) : 0;
            job.awaitReady(attempt);
            long sparedSidecar = job.sidecar(spared);
            int wanted = inC ? C_FAULTS : JAVA_FAULTS;
            for (; faults + early.count() < wanted || samples.size() < 2 * MIN_WINDOW; faults++) {
                if (remaining.isEmpty()) {
                    remaining.addAll(List.of(Fault.values()));
                    Collections.shuffle(remaining, random);
                }
                Fault fault = remaining.removeLast();
                int pod = fault.hitsPod() ? (spared + 1 + random.nextInt(PODS - 1)) % PODS : random.nextInt(PODS);
                int rank = pod * RANKS_PER_POD + random.nextInt(RANKS_PER_POD);
                String what = "seed %d, attempt %d: %s at rank %d".formatted(SEED, attempt, fault, rank);
                Thread.sleep(random.nextInt(300));

                List<Long> otherSidecars = sidecarsExcept(job, fault.hitsPod() ? pod : -1);
                inject(fault, job, attempt, rank);
                String cause = job.running
                        .awaitOutput("^commjob: attempt " + attempt + " failed: (.*)\n")
                        .group(1);
                assertThat(cause)
                        .as(what)
                        .matches(
                                fault.hitsPod()
                                        ? "(the (sidecar|launcher) of )?" + job.pod(pod) + "\\b.*"
                                        : "rank " + rank + " \\(.*");
                if (inC && random.nextInt(3) > 0) {
                    attempt = early.injectInto(attempt + 1);
                    job.awaitReady(attempt);
                    samples.add(ResourceUsage.of(sparedSidecar));
                    continue;
                }
                job.awaitReady(attempt + 1);
                assertThat(sidecarsExcept(job, fault.hitsPod() ? pod : -1))
                        .as(what)
                        .isEqualTo(otherSidecars);
                String culprit = fault.hitsPod() ? job.pod(pod) : "[Rr]ank " + rank + "\\b";
                for (String error :
                        job.errors(attempt, other -> fault.hitsPod() ? job.podOf(other) != pod : other != rank)) {
                    assertThat(error)
                            .as(what)
                            .containsPattern(fault == Fault.EVICT_POD ? culprit + "|" + DRAINED : culprit);
                }
                samples.add(ResourceUsage.of(sparedSidecar));
                attempt++;
            }
            job.stop();
            System.out.printf(
                    "job %d: %d faults while it ran and %d while it started, sparing pod %d: from %s to %s%n",
                    number, faults, early.count(), spared, samples.getFirst(), samples.getLast());
        }
        assertFlat(samples);
    }

    private static List<Long> sidecarsExcept(ScriptedJob job, int culprit) {
        return IntStream.range(0, PODS)
                .filter(pod -> pod != culprit)
                .mapToObj(job::sidecar)
                .toList();
    }

    private static void inject(Fault fault, ScriptedJob job, int attempt, int rank) {
        switch (fault) {
            case KILL_RANK -> signal("KILL", job.rank(attempt, rank));
            case TERMINATE_RANK -> signal("TERM", job.rank(attempt, rank));
            case EXIT_WITH_ERROR -> job.trigger("exit-" + attempt + "-" + rank, "5");
            case EXIT_WITH_ZERO -> job.trigger("exit-" + attempt + "-" + rank, "0");
            case STOP_RANK -> signal("STOP", job.rank(attempt, rank));
            case KILL_SIDECAR -> signal("KILL", job.sidecar(job.podOf(rank)));
            case FREEZE_SIDECAR -> signal("STOP", job.sidecar(job.podOf(rank)));
            case KILL_LAUNCHER -> signal("KILL", job.launcher(job.podOf(rank)));
            case EVICT_POD -> signal("TERM", job.launcher(job.podOf(rank)));
        }
    }

    /** Connections linger for a moment, so the lowest late sample is compared with the highest early one. */
    private static void assertFlat(List<ResourceUsage> samples) {
        int warm = samples.size() >= 2 * WARM_ATTEMPTS ? WARM_ATTEMPTS : 0;
        int window = Math.max(MIN_WINDOW, samples.size() / 10);
        List<ResourceUsage> early = samples.subList(warm, warm + window);
        List<ResourceUsage> late = samples.subList(samples.size() - window, samples.size());
        assertThat(growth(early, late, ResourceUsage::descriptors))
                .as("descriptors in %s", samples)
                .isLessThanOrEqualTo(4);
        assertThat(growth(early, late, ResourceUsage::threads))
                .as("threads in %s", samples)
                .isLessThanOrEqualTo(4);
        assertThat(growth(early, late, ResourceUsage::memoryKib))
                .as("memory in %s", samples)
                .isLessThanOrEqualTo(warm > 0 ? 8192 : 32_768);
    }

    private static long growth(
            List<ResourceUsage> early, List<ResourceUsage> late, ToLongFunction<ResourceUsage> measure) {
        return late.stream().mapToLong(measure).min().orElseThrow()
                - early.stream().mapToLong(measure).max().orElseThrow();
    }
}
