package io.commjob.e2e.bench;

import static io.commjob.e2e.bench.Cell.MIB;

import java.util.List;
import java.util.stream.Stream;

/** The commands that run under {@code commjob run}, with the product's defaults. */
final class LocalRun {
    private static final long DEFAULT_ARENA_BYTES = 256 * MIB;
    private static final long SPARE_ARENA_BYTES = 64 * MIB;

    /**
     * Enough to hide the round trip of a grant; any more would only leave the cache that perftest's one buffer stays
     * in.
     */
    private static final long BYTES_IN_FLIGHT = 4 * MIB;

    private LocalRun() {}

    static List<List<String>> bench(Workload work, String... flags) {
        return work.collectives().stream()
                .flatMap(collective -> Targets.TRANSFERS.contains(collective)
                        ? work.sizes().stream().map(bytes -> transfer(work, collective, bytes))
                        : Stream.of(program(work, collective, List.of(flags))))
                .map(program -> job(work, program))
                .toList();
    }

    /** Gloo runs this way too, for its environment; the sidecars then sleep. */
    static List<String> torch(Workload work, String backend) {
        return job(
                work,
                Arguments.of(
                        "env",
                        "GLOO_SOCKET_IFNAME=lo",
                        BenchPaths.tool("python", "python"),
                        BenchPaths.ROOT.resolve("e2e/bench/torch_bench.py"),
                        backend,
                        work.arguments()));
    }

    private static List<String> program(Workload work, String collective, List<String> flags) {
        if (collective.equals("overlap")) {
            return Arguments.of(
                    "java", "-cp", System.getProperty("java.class.path"), Overlap.class.getName(), work.sizes());
        }
        return commjobBench(work, String.join(",", Arguments.of(work.sizes())), Arguments.of(collective, flags));
    }

    private static List<String> transfer(Workload work, String operation, long bytes) {
        long depth = Math.clamp(BYTES_IN_FLIGHT / bytes, 1, 8);
        return commjobBench(work, String.valueOf(bytes), Arguments.of("transfer", "--op", operation, "--depth", depth));
    }

    private static List<String> commjobBench(Workload work, String sizes, List<String> what) {
        return Arguments.of(
                "commjob",
                "bench",
                what,
                "--json",
                "--sizes",
                sizes,
                "--warmup",
                work.warmUp().toMillis() + "ms");
    }

    private static List<String> job(Workload work, List<String> program) {
        long arenaBytes = 2 * work.largestSize() + SPARE_ARENA_BYTES;
        return Arguments.of(
                BenchPaths.ROOT.resolve("dist/bin/commjob"),
                "run",
                "--pods=" + work.shape().pods(),
                "--ranks-per-pod=" + work.shape().ranksPerPod(),
                arenaBytes > DEFAULT_ARENA_BYTES
                        ? List.of("--shared-memory=" + Math.ceilDiv(arenaBytes, MIB) + "Mi")
                        : List.of(),
                "--",
                program);
    }
}
