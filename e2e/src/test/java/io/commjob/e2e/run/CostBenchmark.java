package io.commjob.e2e.run;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Repository;
import io.commjob.e2e.harness.Running;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongUnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** {@code make bench-sidecar}: what a sidecar costs, in a job of 2 pods with 2 ranks each. */
class CostBenchmark {
    private static final Duration WARM_UP = Duration.ofSeconds(20);
    private static final Duration BUSY = Duration.ofSeconds(60);
    private static final Duration IDLE = Duration.ofSeconds(30);
    private static final Duration SCRAPE_INTERVAL = Duration.ofSeconds(15);
    private static final int STARTS = 5;
    private static final int JOBS = 3;

    @Test
    @Timeout(600)
    void measure(@TempDir Path folder) throws IOException, InterruptedException {
        Command commjob = Command.commjob().env("JAVA_TOOL_OPTIONS", "-Xlog:gc:file=" + folder + "/gc-%p.log");
        try (BenchmarkReport board = new BenchmarkReport();
                ScriptedJob job =
                        new ScriptedJob(commjob, folder, 2, 2, "--shared-memory 256Mi", "ready flood await=end")) {
            job.awaitReady(0);
            List<Long> sidecars = List.of(job.sidecar(0), job.sidecar(1));
            scrapeFor(job, WARM_UP);

            long heapKib = edenKib(sidecars.getFirst(), "used");
            board.add(
                    "garbage collections in a minute of allreduces",
                    "",
                    0,
                    growth(sidecars, pid -> collections(folder, pid), () -> scrapeFor(job, BUSY)));
            // Calls allocate nothing, but heartbeats, probes and scrapes do, so a collection comes sooner or later.
            System.out.printf(
                    "the coordinator's young heap went from %d to %d KiB of %d in that minute%n",
                    heapKib, edenKib(sidecars.getFirst(), "used"), edenKib(sidecars.getFirst(), "size"));
            board.add(
                    "resident memory beside the arenas",
                    "MiB",
                    128,
                    sidecars.stream()
                            .map(pid -> (Processes.status(pid, "RssAnon") + Processes.status(pid, "RssFile")) / 1024.0)
                            .toList());

            job.trigger("stop");
            scrapeFor(job, WARM_UP);
            board.add(
                    "share of a core while the ranks are idle",
                    "%",
                    1,
                    growth(sidecars, Processes::cpuNs, () -> scrapeFor(job, IDLE)).stream()
                            .map(ns -> 100.0 * ns / IDLE.toNanos())
                            .toList());

            List<Long> starts = new ArrayList<>();
            for (int i = 0; i < STARTS; i++) {
                starts.add(msToReady(sidecars.getFirst(), Files.createDirectory(folder.resolve("pod" + i))));
            }
            board.add("from the start of the process to ready", "ms", 1000, starts);
            job.trigger("end");
            job.stop();
        }
    }

    @Test
    @Timeout(600)
    void measureTheFirstCalls() {
        try (BenchmarkReport board = new BenchmarkReport()) {
            for (int bytes : List.of(8, 1 << 10, 64 << 10, 1 << 20)) {
                board.add(
                        "first 1,000 allreduces of " + bytes + " bytes, over later ones",
                        "",
                        1.5,
                        firstCalls(bytes, 5));
            }
            board.add("the same of 8 bytes, after the whole warm-up", "", 1.5, firstCalls(8, 10));
        }
    }

    private static List<Double> firstCalls(int bytes, int startDelaySeconds) {
        Command job = Command.commjob("run", "--pods", "2", "--ranks-per-pod", "2", "--")
                .with("sh", "-c", "sleep $0 && exec \"$@\"", "" + startDelaySeconds)
                .with(Repository.ROOT + "/build/bench/commjob-first-calls", "" + bytes);
        return IntStream.range(0, JOBS)
                .mapToObj(_ -> Double.valueOf(job.output()))
                .toList();
    }

    private static List<Long> growth(List<Long> pids, LongUnaryOperator measure, Runnable meanwhile) {
        List<Long> before = pids.stream().map(measure::applyAsLong).toList();
        meanwhile.run();
        return IntStream.range(0, pids.size())
                .mapToObj(i -> measure.applyAsLong(pids.get(i)) - before.get(i))
                .toList();
    }

    /** Lets the time pass, and scrapes the metrics as Prometheus would. */
    private static void scrapeFor(ScriptedJob job, Duration time) {
        long endNs = System.nanoTime() + time.toNanos();
        for (long leftNs = time.toNanos(); leftNs > 0; leftNs = endNs - System.nanoTime()) {
            job.get(0, "/metrics");
            job.get(1, "/metrics");
            LockSupport.parkNanos(Math.min(leftNs, SCRAPE_INTERVAL.toNanos()));
        }
    }

    private static long edenKib(long pid, String which) {
        String jcmd = Path.of(System.getProperty("java.home"), "bin/jcmd").toString();
        Matcher eden = Pattern.compile("eden space (\\d+)K, +(\\d+)% used")
                .matcher(Command.of(jcmd, String.valueOf(pid), "GC.heap_info").output());
        assertThat(eden.find()).isTrue();
        return Long.parseLong(eden.group(1)) * (which.equals("used") ? Long.parseLong(eden.group(2)) : 100) / 100;
    }

    private static long collections(Path folder, long pid) {
        String log = Processes.read(folder.resolve("gc-" + pid + ".log"));
        assertThat(log).contains("Using ");
        return log.lines().filter(line -> line.contains("Pause")).count();
    }

    /**
     * Starts a sidecar with a running one's settings, in an empty directory into which it must copy the launcher and
     * the clients.
     */
    private static long msToReady(long model, Path directory) throws InterruptedException {
        Command sidecar = Command.of(Repository.DIST + "/bin/commjob-sidecar");
        for (String entry :
                Processes.read(Path.of("/proc/" + model + "/environ")).split("\0", -1)) {
            if (entry.startsWith("COMMJOB_")) {
                sidecar.env(entry.substring(0, entry.indexOf('=')), entry.substring(entry.indexOf('=') + 1));
            }
        }
        sidecar.env("COMMJOB_DIR", directory.toString()).env("COMMJOB_ORDER_FILE", directory + "/order");
        long startNs = System.nanoTime();
        try (Running running = sidecar.start()) {
            while (!Files.exists(directory.resolve("ports.json"))) {
                assertThat(running.handle().isAlive()).as(running::err).isTrue();
                Thread.sleep(5);
            }
            return (System.nanoTime() - startNs) / 1_000_000;
        }
    }
}
