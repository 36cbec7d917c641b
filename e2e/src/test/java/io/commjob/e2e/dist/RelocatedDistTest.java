package io.commjob.e2e.dist;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Repository;
import io.commjob.e2e.harness.Result;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A copy of dist/ in an awkward folder, run by a user who is not root, with an empty environment. */
class RelocatedDistTest {
    @TempDir
    static Path folder;

    static Path copy;

    @BeforeAll
    static void copyDist() throws IOException {
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
        copy = folder.resolve("another place");
        Command.of("cp", "-R", Repository.DIST.toString(), copy.toString()).output();
    }

    private static Command bare(Path program, String... arguments) {
        return Command.of(program.toString())
                .with(arguments)
                .emptyEnvironment()
                .asUnprivilegedUser()
                .leavingNothing();
    }

    private static Command commjob(String... arguments) {
        return bare(copy.resolve("bin/commjob"), arguments);
    }

    @Test
    void sumsEverySizeFrom4BytesTo64MiB() {
        List<Long> sizes = LongStream.iterate(4, size -> size <= 64 << 20, size -> size * 4)
                .boxed()
                .toList();

        List<JsonNode> rows = commjob("run", "--pods", "3", "--ranks-per-pod", "2", "--")
                .with("commjob", "bench", "allreduce", "--json", "--iterations", "2")
                .with("--sizes", sizes.stream().map(String::valueOf).collect(Collectors.joining(",")))
                .deadline(Duration.ofMinutes(4))
                .run()
                .succeeded()
                .jsonLines();

        assertThat(rows).extracting(row -> row.required("bytes").asLong()).isEqualTo(sizes);
        assertThat(rows).extracting(row -> row.required("wrong").asLong()).containsOnly(0L);
    }

    @Test
    void runsTheExampleManifestThroughALink() throws IOException {
        Path link = Files.createSymbolicLink(folder.resolve("commjob"), copy.resolve("bin/commjob"));

        Result result = bare(link, "run", "-f", "-")
                .input(Repository.read("examples/allreduce.yaml"))
                .run();

        assertThat(result.succeeded().out().lines())
                .hasSize(4)
                .allMatch(line -> line.endsWith("[10.0, 20.0, 30.0, ...], and all 4194304 elements are right"));
        assertThat(result.err()).doesNotContainIgnoringCase("warning");
    }

    /** The other tests' copy has new times, so they show that the programs run without their caches too. */
    @Test
    void aCopyThatKeepsItsTimesStartsFromTheAotCaches(@TempDir Path elsewhere) {
        Command.of("cp", "-a", Repository.DIST.toString(), elsewhere.toString()).output();

        Command.of(elsewhere + "/dist/bin/commjob", "run", "--pods", "1", "--", "commjob-example", "allreduce")
                .env("JDK_JAVA_OPTIONS", "-Xlog:class+load:file=" + elsewhere + "/%p.log")
                .output();

        assertThat(Command.of("sh", "-c", "grep -hF .Main *.log").in(elsewhere).output())
                .contains(
                        "io.commjob.cli.Main source: shared objects file",
                        "io.commjob.sidecar.Main source: shared objects file",
                        "io.commjob.examples.Main source: shared objects file");
    }

    @Test
    void passesOnArgumentsThatAreNotAscii() {
        // The shell makes the bytes, so that this JVM's own locale plays no part.
        String script = "exec \"$0\" run --pods 1 -- /bin/echo \"$(printf 'gr\\303\\274n')\" '@file' '*'";

        String output = bare(
                        Path.of("/bin/sh"),
                        "-c",
                        script,
                        copy.resolve("bin/commjob").toString())
                .output();

        assertThat(output).isEqualTo("grün @file *\n");
    }

    @Test
    void saysInOneSentenceThatAProgramHasNoSidecar() {
        Result result = bare(copy.resolve("bin/commjob-example"), "allreduce").run();

        assertThat(result.exitCode()).isEqualTo(1);
        assertThat(result.err().lines()).singleElement().asString().contains("sidecar");
    }

    @Test
    void namesNeitherTheToolchainNorTheRepository() throws IOException {
        String toolchain = System.getenv("COMMJOB_TOOLS") + "/";
        try (Stream<Path> files = Files.walk(copy)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                String bytes = Files.readString(file, ISO_8859_1);
                assertThat(bytes.contains(toolchain) || bytes.contains(Repository.DIST + "/"))
                        .as("%s names a folder of the machine that built it", file)
                        .isFalse();
                assertThat(file.toRealPath()).startsWith(copy.toRealPath());
            }
        }
    }

    @Test
    void shipsTheJavaClientAsOneJar() throws Exception {
        URL[] jar = {copy.resolve("inject/java/commjob-client.jar").toUri().toURL()};
        try (URLClassLoader alone = new URLClassLoader(jar, ClassLoader.getPlatformClassLoader())) {
            assertThat(alone.loadClass("io.commjob.client.Session").getDeclaredFields())
                    .isNotEmpty();
            assertThat(alone.loadClass("io.commjob.channel.Submission").getClassLoader())
                    .isSameAs(alone);
        }
    }
}
