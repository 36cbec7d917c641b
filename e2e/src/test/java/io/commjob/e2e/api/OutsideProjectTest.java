package io.commjob.e2e.api;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Repository;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A user's own Maven project, with the manual's dependency and the manual's program. */
class OutsideProjectTest {
    private static final String POM = """
            <project xmlns="http://maven.apache.org/POM/4.0.0">
              <modelVersion>4.0.0</modelVersion>
              <groupId>org.example</groupId>
              <artifactId>hello</artifactId>
              <version>1</version>
              <properties>
                <maven.compiler.release>25</maven.compiler.release>
              </properties>
              <dependencies>DEPENDENCY</dependencies>
            </project>
            """;

    @TempDir
    Path project;

    @TempDir
    Path repository;

    @Test
    void needsOnlyTheClientArtifact() throws IOException {
        install(".", "commjob-parent");
        install("comm-lib/channel", "commjob-channel");
        install("comm-lib/client", "commjob-client");
        Files.writeString(
                project.resolve("pom.xml"),
                POM.replace("DEPENDENCY", ApiManual.blocks("xml").getFirst()));
        Files.writeString(
                Files.createDirectories(project.resolve("src/main/java")).resolve("Hello.java"), ApiManual.program());

        // Plugins are read from the caller's repository, in the versions that building dist/ has put there.
        Command.of("mvn", "--batch-mode", "--offline", "-Dmaven.repo.local=" + repository)
                .with("-Dmaven.repo.local.tail=" + System.getProperty("localRepository"), "-Dmdep.outputFile=classpath")
                .with(
                        plugin("maven-compiler-plugin") + ":compile",
                        plugin("maven-dependency-plugin") + ":build-classpath")
                .in(project)
                .output();
        String classpath = Files.readString(project.resolve("classpath"));
        String output = JavaRanks.command(2, 1)
                .with("-cp", project.resolve("target/classes") + ":" + classpath, "Hello")
                .output();

        assertThat(classpath.split(":", -1))
                .hasSize(2)
                .allMatch(jar -> Path.of(jar).startsWith(repository));
        assertThat(output.lines()).containsExactlyInAnyOrder("rank 0: 3.0", "rank 1: 3.0");
    }

    /** Installs a module as {@code mvn install} would, without building in the checkout while other tests use it. */
    private void install(String module, String artifact) throws IOException {
        String name = artifact + "-" + Repository.VERSION;
        Path source = Repository.ROOT.resolve(module);
        Path folder = Files.createDirectories(repository.resolve("io/commjob", artifact, Repository.VERSION));
        Files.copy(source.resolve("pom.xml"), folder.resolve(name + ".pom"));
        if (Files.exists(source.resolve("src"))) {
            Files.copy(source.resolve("target", name + ".jar"), folder.resolve(name + ".jar"));
        }
    }

    private static String plugin(String artifact) {
        String version = Pattern.compile(artifact + "</artifactId>\\s*<version>(.*)</version>")
                .matcher(Repository.read("pom.xml"))
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
        return "org.apache.maven.plugins:" + artifact + ":" + version;
    }
}
