package io.commjob.e2e.bench;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Repository;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

/** `commjob bench` on real sidecars. It checks its own results, so this is also a test of both backends. */
class BenchTest {
    /** The flags are spread over the collectives, and not tried in every combination. */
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

    /** A rank that runs `commjob bench` once for each of its arguments, all in one JVM. */
    static final class RepeatedBench {
        private RepeatedBench() {}

        public static void main(String[] commandLines) throws ReflectiveOperationException {
            for (String words : commandLines) {
                Object bench = Class.forName("io.commjob.cli.bench.BenchCommand")
                        .getConstructor()
                        .newInstance();
                int exitCode = new CommandLine(bench)
                        .setCaseInsensitiveEnumValuesAllowed(true)
                        .execute(words.split(" ", -1));
                if (exitCode != 0) {
                    System.exit(exitCode);
                }
            }
        }
    }

    private static List<JsonNode> run(String backend, String flags, List<String> benchmarks) {
        String classPath = Repository.ROOT.resolve("e2e/target/test-classes") + ":" + Repository.DIST + "/lib/cli/*";
        List<JsonNode> lines = Command.commjob("run", "--pods", "3", "--backend", backend, "--shared-memory", "32Mi")
                .with("--", Repository.DIST + "/runtime/bin/java", "--enable-native-access=ALL-UNNAMED")
                .with("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", classPath, RepeatedBench.class.getName())
                .with(benchmarks.stream()
                        .map(words -> words + " " + flags + " --iterations 4 --warmup 1ms --json")
                        .toList())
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
