package io.commjob.e2e.dist;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Repository;
import org.junit.jupiter.api.Test;

class SidecarJvmTest {
    /** Without it the kernels give the same results, many times more slowly, so no other test would notice. */
    @Test
    void compilesTheVectorApi() {
        Command sidecar =
                Command.of(Repository.DIST.resolve("bin/commjob-sidecar").toString());
        assertThat(sidecar.env("JDK_JAVA_OPTIONS", "-XX:+PrintFlagsFinal").run().out())
                .containsPattern("EnableVectorSupport += true");
    }
}
