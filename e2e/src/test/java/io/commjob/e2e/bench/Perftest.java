package io.commjob.e2e.bench;

import java.util.List;
import java.util.function.UnaryOperator;

/** ucx_perftest with the settings that the sidecar has over TCP, and as many transfers as `commjob bench transfer`. */
final class Perftest {
    private static final List<String> SETTINGS = Arguments.of(
            "UCX_TLS=tcp",
            "UCX_NET_DEVICES=lo",
            "UCX_RNDV_SCHEME=put_zcopy",
            "UCX_RNDV_THRESH=780k",
            OpenMpi.UCX_SEGMENTS);

    private Perftest() {}

    /** Takes perftest's name for our put or get. */
    static List<List<String>> commands(Workload work, UnaryOperator<String> test) {
        return work.cells().stream()
                .map(cell -> Arguments.of(
                        "env",
                        SETTINGS,
                        BenchPaths.ROOT.resolve("e2e/bench/perftest"),
                        test.apply(cell.collective()),
                        cell.bytes(),
                        Math.clamp((1L << 30) / cell.bytes(), 10, 2000)))
                .toList();
    }
}
