package io.commjob.e2e.api;

import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Repository;
import java.nio.file.Path;

/** Runs a Java program as the ranks of a local job. */
final class JavaRanks {
    static final Path CLIENT_JAR = Repository.DIST.resolve("inject/java/commjob-client.jar");

    private JavaRanks() {}

    /** The arguments of {@code java} come next. */
    static Command command(int pods, int ranksPerPod) {
        Path java = Path.of(System.getProperty("java.home"), "bin", "java");
        return Command.commjob("run", "--pods", "" + pods, "--ranks-per-pod", "" + ranksPerPod, "--transport", "tcp")
                .with("--shared-memory", "32Mi", "--")
                .with(java.toString(), "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1");
    }
}
