package io.commjob.e2e.cluster;

import io.commjob.e2e.cluster.SharedFolder.LogEntry;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.parallel.Isolated;

/** {@code make bench-recovery-cluster}: how long a job on the cluster takes to notice a fault, and to work again. */
@Isolated
class ClusterRecoveryBenchmark extends TrainingJobs {
    private static final int RUNS = 5;

    @Test
    @Timeout(1200)
    void measure() {
        List<String> rows = List.of(
                row("SIGKILL to a rank", job -> job.pod(1).rank(3), "KILL"),
                row("SIGKILL to a sidecar", job -> job.pod(1).sidecar(), "KILL"),
                row("SIGSTOP to a sidecar", job -> job.pod(1).sidecar(), "STOP"),
                row("SIGSTOP to the coordinator", job -> job.pod(0).sidecar(), "STOP"));

        System.out.printf(
                "%n2 pods x 2 Java ranks; seconds after the signal, as median (least to most) of %d jobs%n", RUNS);
        System.out.printf("%-28s %-24s %s%n", "fault", "last rank's error", "first collective again");
        rows.forEach(System.out::println);
    }

    private String row(String fault, Function<TrainingJob, RunningPod.PodProcess> victim, String signal) {
        List<Duration> noticed = new ArrayList<>();
        List<Duration> recovered = new ArrayList<>();
        for (int run = 0; run < RUNS; run++) {
            TrainingJob job = job().start();
            RunningPod.PodProcess process = victim.apply(job);

            Instant start = Instant.now();
            process.signal(signal);

            // Only the folder is watched, since kubectl would take the cores from what is measured.
            job.folder().await(1, "running", TrainingJob.ALL_RANKS);
            job.finish();
            noticed.add(Duration.between(start, last(job, 0, "error")));
            recovered.add(Duration.between(start, last(job, 1, "running")));
            namespace.kubectl("delete", "commjob/train", "--cascade=foreground").output();
        }
        return "%-28s %-24s %s".formatted(fault, spread(noticed), spread(recovered));
    }

    private static Instant last(TrainingJob job, int attempt, String event) {
        return job.folder().entries().stream()
                .filter(entry -> entry.attempt() == attempt && entry.event().equals(event))
                .map(LogEntry::time)
                .max(Comparator.naturalOrder())
                .orElseThrow();
    }

    private static String spread(List<Duration> times) {
        List<Double> seconds =
                times.stream().sorted().map(time -> time.toMillis() / 1000.0).toList();
        return "%.2f (%.2f to %.2f)".formatted(seconds.get(seconds.size() / 2), seconds.getFirst(), seconds.getLast());
    }
}
