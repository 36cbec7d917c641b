package io.commjob.e2e.run;

import static io.commjob.e2e.run.ScriptedJob.words;
import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Running;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@RunsJobs
class OutputTest {
    private static Command run(String flags, String script) {
        return Command.commjob()
                .with(words("run --shared-memory 1Mi " + flags + " -- sh -c"))
                .with(script);
    }

    @ParameterizedTest
    @ValueSource(strings = {"\\rstep 1", "step 1\\r"})
    void aProgressBarShowsAsItIsDrawn(String drawn, @TempDir Path folder) throws IOException {
        Path go = folder.resolve("go");
        String script =
                "if [ $RANK = 0 ]; then printf '%s'; sleep 300; fi; until [ -e %s ]; do sleep 0.1; done; echo other"
                        .formatted(drawn, go);
        try (Running job = run("--pods 2", script).start()) {
            job.awaitOutput("step 1");
            Files.createFile(go);
            job.awaitOutput("other");

            assertThat(job.out()).isEqualTo(drawn.replace("\\r", "\r") + "\nother\n");
        }
    }

    @Test
    void veryLongLinesStayWholeAmongOthers() {
        String script =
                "for i in 1 2; do head -c 3000000 /dev/zero | tr '\\0' $RANK; echo; seq 100 | sed 's/.*/short/'; done";

        List<String> lines = run("--pods 2 --ranks-per-pod 2", script)
                .output()
                .lines()
                .map(line -> line.equals("short")
                        ? line
                        : line.length() + " of " + line.chars().distinct().count())
                .toList();

        assertThat(lines).hasSize(8 * 101).containsOnly("short", "3000000 of 1");
    }
}
