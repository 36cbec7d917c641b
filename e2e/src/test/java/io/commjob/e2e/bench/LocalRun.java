package io.commjob.e2e.bench;

import static io.commjob.e2e.bench.Cell.MIB;

import java.util.List;

/** The commands that run under {@code commjob run}, with the product's defaults. */
final class LocalRun {
    private static final long DEFAULT_ARENA_BYTES = 256 * MIB;
    private static final long SPARE_ARENA_BYTES = 64 * MIB;

    /** The next transfer is granted while one is on the wire. */
    private static final int TRANSFER_DEPTH = 2;

    private LocalRun() {}

    static List<List<String>> bench(Workload work, String... flags) {
        return work.collectives().stream()
                .map(collective -> job(work, program(work, collective, List.of(flags))))
                .toList();
    }

    /** Gloo runs this way too, for its environment; the sidecars then sleep. */
    static List<String> torch(Workload work, String backend) {
        return job(
                work,
                Words.of(
                        "env",
                        "GLOO_SOCKET_IFNAME=lo",
                        Places.tool("python", "python"),
                        Places.ROOT.resolve("e2e/bench/torch_bench.py"),
                        backend,
                        work.arguments()));
    }

    private static List<String> program(Workload work, String collective, List<String> flags) {
        if (collective.equals("overlap")) {
            return Words.of(
                    "java", "-cp", System.getProperty("java.class.path"), Overlap.class.getName(), work.sizes());
        }
        String sizes = String.join(",", Words.of(work.sizes()));
        String warmUp = work.warmUp().toMillis() + "ms";
        List<String> what = Targets.TRANSFERS.contains(collective)
                ? Words.of("transfer", "--op", collective, "--depth", TRANSFER_DEPTH)
                : List.of(collective);
        return Words.of("commjob", "bench", what, "--json", "--sizes", sizes, "--warmup", warmUp, flags);
    }

    private static List<String> job(Workload work, List<String> program) {
        long arenaBytes = 2 * work.largestSize() + SPARE_ARENA_BYTES;
        return Words.of(
                Places.ROOT.resolve("dist/bin/commjob"),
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
