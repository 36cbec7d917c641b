package io.commjob.e2e.bench;

import static io.commjob.e2e.bench.Cell.MIB;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** The commands that run under {@code commjob run}, with the product's defaults. */
final class LocalRun {
    /** Stands for the time in which an app starts and imports its libraries. */
    private static final Duration START_DELAY = Duration.ofSeconds(5);

    private static final long DEFAULT_ARENA_BYTES = 256 * MIB;
    private static final long SPARE_ARENA_BYTES = 64 * MIB;

    /**
     * Enough to hide the round trip of a grant; any more would only leave the cache that perftest's one buffer stays
     * in.
     */
    private static final long BYTES_IN_FLIGHT = 4 * MIB;

    private LocalRun() {}

    static List<String> inC(Workload work, Path turns, String buffers, String... flags) {
        List<String> program = Arguments.of(
                BenchPaths.BUILT.resolve("commjob-collectives"),
                buffers,
                work.gap().toMillis(),
                turns);
        return job(work, late(program), flags);
    }

    /** The MPI has its default settings, except that it may not use memory between pods, which share this machine. */
    static List<String> mpi(Workload work, Path turns, String binary, boolean preloaded) {
        List<String> program = Arguments.of(
                "env",
                "UCX_TLS=self,tcp",
                "UCX_NET_DEVICES=lo",
                BenchPaths.BUILT.resolve(binary),
                "malloc",
                work.gap().toMillis(),
                turns);
        return preloaded
                ? job(work, late(program), "--mpi-collectives=commjob")
                : Arguments.of("env", "COMMJOB_WARM_UP=false", "COMMJOB_MPI_RECORD=false", job(work, program));
    }

    /** With no flags but those that say what to time. */
    static List<List<String>> bench(Workload work) {
        return work.collectives().stream()
                .flatMap(collective -> Targets.TRANSFERS.contains(collective)
                        ? work.sizes().stream().map(bytes -> transfer(collective, bytes))
                        : Stream.of(program(work, collective)))
                .map(program -> job(work, program))
                .toList();
    }

    /** Gloo runs this way too, for its environment; the sidecars then sleep. */
    static List<String> torch(Workload work, Path turns, String backend) {
        List<String> program = Arguments.of(
                BenchPaths.tool("python", "python"),
                BenchPaths.ROOT.resolve("e2e/bench/torch_bench.py"),
                backend,
                work.gap().toMillis(),
                turns);
        return backend.equals("gloo")
                ? Arguments.of("env", "COMMJOB_WARM_UP=false", "GLOO_SOCKET_IFNAME=lo", job(work, program))
                : job(work, late(program));
    }

    private static List<String> late(List<String> program) {
        return Arguments.of("sh", "-c", "sleep $0 && exec \"$@\"", START_DELAY.toSeconds(), program);
    }

    private static List<String> program(Workload work, String collective) {
        List<String> gap =
                work.gap().isZero() ? List.of() : List.of("--gap", work.gap().toMillis() + "ms");
        return commjobBench(String.join(",", Arguments.of(work.sizes())), Arguments.of(collective, gap));
    }

    private static List<String> transfer(String operation, long bytes) {
        long depth = Math.clamp(BYTES_IN_FLIGHT / bytes, 1, 8);
        return commjobBench(String.valueOf(bytes), Arguments.of("transfer", "--op", operation, "--depth", depth));
    }

    private static List<String> commjobBench(String sizes, List<String> what) {
        return Arguments.of("commjob", "bench", what, "--json", "--sizes", sizes);
    }

    private static List<String> job(Workload work, List<String> program, String... flags) {
        long arenaBytes = 2 * work.largestSize() + SPARE_ARENA_BYTES;
        return Arguments.of(
                BenchPaths.ROOT.resolve("dist/bin/commjob"),
                "run",
                "--pods=" + work.shape().pods(),
                "--ranks-per-pod=" + work.shape().ranksPerPod(),
                arenaBytes > DEFAULT_ARENA_BYTES
                        ? List.of("--shared-memory=" + Math.ceilDiv(arenaBytes, MIB) + "Mi")
                        : List.of(),
                List.of(flags),
                "--",
                program);
    }
}
