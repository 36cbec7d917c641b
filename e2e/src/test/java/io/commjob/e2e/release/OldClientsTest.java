package io.commjob.e2e.release;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Folders;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.spi.ToolProvider;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Programs that bring a release's client run through today's sidecar. Today's clients are injected beside it as usual,
 * so each rank reports which files it really loaded.
 */
@NeedsReleases
@ParameterizedClass
@MethodSource("io.commjob.e2e.release.Release#all")
class OldClientsTest {
    private final Path home;

    @TempDir
    private Path scratch;

    OldClientsTest(Release release) {
        home = release.home();
    }

    @Test
    void javaJar() {
        String jar = home.resolve("dist/inject/java/commjob-client.jar").toString();
        int exitCode = ToolProvider.findFirst("javac")
                .orElseThrow()
                .run(System.out, System.err, "-cp", jar, "-d", scratch.toString(), program("Ranks.java"));
        assertThat(exitCode).as("javac's exit code").isZero();
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();

        assertPassesWith(
                jar, job(java, "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", jar + ":" + scratch, "Ranks"));
    }

    @Test
    void sharedLibrary() {
        Path lib = home.resolve("dist/inject/lib");
        String program = compile("-L" + lib, "-lcommjob");

        assertPassesWith(lib + "/libcommjob.so.0", job(program).env("LD_LIBRARY_PATH", lib.toString()));
    }

    @Test
    void staticLibrary() {
        String program = compile("-static", "-pthread", home + "/libcommjob.a");

        assertPassesWith("no shared library", job(program));
    }

    @Test
    void pythonWheel() throws IOException {
        Path site = scratch.toRealPath();
        Path wheel = Folders.list(home.resolve("dist/wheel")).getFirst();
        Command.of(Tools.python(), "-m", "zipfile", "--extract", wheel.toString(), site.toString())
                .output();

        assertPassesWith(
                site + "/commjob/__init__.py and " + site + "/commjob/libcommjob.so.0",
                job(Tools.python(), program("ranks.py")).env("PYTHONPATH", site.toString()));
    }

    private String compile(String... linkOptions) {
        String output = scratch.resolve("ranks").toString();
        Tools.gnu("gcc")
                .with("-I" + home.resolve("dist/inject/include"), "-o", output, program("ranks.c"))
                .with(linkOptions)
                .output();
        return output;
    }

    private static String program(String name) {
        return Release.PROGRAMS.resolve(name).toString();
    }

    private static Command job(String... command) {
        return Command.commjob("run", "--pods", "2", "--ranks-per-pod", "2", "--shared-memory", "8Mi", "--")
                .with(command);
    }

    private static void assertPassesWith(String loaded, Command job) {
        List<String> expected = IntStream.range(0, 4)
                .mapToObj(rank -> "rank " + rank + " passed with " + loaded)
                .toList();
        assertThat(job.output().lines()).containsExactlyInAnyOrderElementsOf(expected);
    }
}
