package io.commjob.e2e.bench;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Command;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** `commjob bench` on real sidecars. It checks its own results, so this is also a test of both backends. */
class BenchTest {
    /** Each benchmark starts a JVM for each rank, so they take turns at the flags. */
    @Test
    void everyCollectiveComesOutRight() {
        List<String> benchmarks = List.of(
                "barrier",
                "broadcast --type int8",
                "reduce --op max --type int16",
                "allreduce --op avg --type bfloat16 --in-place",
                "gather --in-place",
                "gatherv --buffers ordinary",
                "scatter --type float64",
                "scatterv --in-place",
                "allgather --buffers ordinary",
                "allgatherv --in-place",
                "reducescatter --op product --type int32",
                "reducescatterv --type float16",
                "alltoall --in-place",
                "alltoallv",
                "scan --op xor --type int64",
                "exscan --op and --type bool");

        List<JsonNode> lines = run("ucx", "--sizes 600Ki", benchmarks);

        assertThat(lines)
                .map(line -> line.path("collective").asText())
                .isEqualTo(benchmarks.stream()
                        .map(words -> words.replaceFirst(" .*", ""))
                        .toList());
    }

    @Test
    void transfersComeOutRightInEveryScheme() {
        List<String> benchmarks = List.of(
                "transfer --op put --scheme many-to-one --depth 3",
                "transfer --op get --scheme one-to-many --buffers ordinary",
                "transfer --op get --scheme pairwise --depth 2");

        List<JsonNode> lines = run("libfabric", "--sizes 1,300Ki --batches 1,5", benchmarks);

        assertThat(lines).hasSize(12).allSatisfy(line -> {
            assertThat(line.path("GBps").isNumber()).isTrue();
            assertThat(line.path("p99Micros").asDouble())
                    .isBetween(
                            line.path("medianMicros").asDouble(),
                            line.path("maxMicros").asDouble());
        });
    }

    private static List<JsonNode> run(String backend, String flags, List<String> benchmarks) {
        String script = "for words; do commjob bench $words " + flags + " --iterations 4 --warmup 1ms --json; done";
        List<JsonNode> lines = Command.commjob("run", "--pods", "3", "--backend", backend, "--shared-memory", "32Mi")
                .with("--", "env", "JDK_JAVA_OPTIONS=-XX:TieredStopAtLevel=1", "bash", "-ec", script, "bench")
                .with(benchmarks)
                .deadline(Duration.ofMinutes(4))
                .run()
                .succeeded()
                .jsonLines();
        assertThat(lines).allSatisfy(line -> {
            assertThat(line.path("wrong").asLong(-1)).isZero();
            assertThat(line.path("medianMicros").asDouble()).isPositive();
        });
        return lines;
    }
}
