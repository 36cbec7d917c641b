package io.commjob.e2e.bench;

import java.nio.file.Path;
import java.util.Objects;

/** Where `make bench` has put things. It runs in the repository's folder. */
final class BenchPaths {
    static final Path ROOT = Path.of("").toAbsolutePath();
    static final Path BUILT = ROOT.resolve("build/bench");

    private BenchPaths() {}

    static Path tool(String toolchain, String program) {
        String tools = Objects.requireNonNull(System.getenv("COMMJOB_TOOLS"), "run this through make");
        return Path.of(tools, toolchain, "bin", program);
    }
}
