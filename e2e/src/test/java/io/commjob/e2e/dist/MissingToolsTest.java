package io.commjob.e2e.dist;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Repository;
import io.commjob.e2e.harness.Result;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the build says on a machine that has a shell and little else. */
class MissingToolsTest {
    @TempDir
    Path bin;

    @BeforeEach
    void linkTheBasics() {
        String script = "for tool in bash cmp dirname flock mkdir uname; do ln -s \"$(command -v $tool)\" \"$0\"; done";
        Command.of("sh", "-ec", script, bin.toString()).output();
    }

    @Test
    void asksForMicromamba() {
        Result result = script("toolchain", "build");

        assertThat(result.exitCode()).isEqualTo(1);
        assertThat(result.err().lines()).singleElement().asString().startsWith("micromamba is needed");
    }

    @Test
    void namesThePackagesThatItCannotInstall() {
        Result result = script("system-packages", "base");

        assertThat(result.exitCode()).isEqualTo(1);
        assertThat(result.err().lines()).singleElement().asString().endsWith("apt-get install make perl-base");
    }

    @Test
    void theClusterCheckNamesMissingTools() {
        Result result = script("../e2e/cluster/cluster", "check");

        assertThat(result.exitCode()).isEqualTo(1);
        assertThat(result.err()).contains("kube-apiserver", "make tools-cluster");
    }

    private Result script(String name, String argument) {
        return Command.of(Repository.ROOT.resolve("scripts/" + name).toString(), argument)
                .env("PATH", bin.toString())
                .env("COMMJOB_TOOLS", bin.resolve("cache").toString())
                .run();
    }
}
