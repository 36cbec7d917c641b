package io.commjob.cli.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.client.DataType;
import io.commjob.client.Op;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

class BenchCommandTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            allreduse                          | COLLECTIVE must be one of barrier, broadcast
            allreduce --sizes 8,,16            | --sizes takes bytes
            allreduce --sizes -8               | --sizes takes bytes
            allreduce --sizes 1KB              | --sizes takes bytes
            allreduce --sizes 64m              | --sizes takes bytes
            allreduce --sizes 9Ei              | --sizes takes bytes
            allreduce --sizes 6                | 6 bytes are not a whole number of float32 elements
            allreduce --iterations 0           | --iterations must be at least 1
            allreduce --warmup soon            | --warmup takes a duration
            allreduce --type float             | --type must be one of int8
            allreduce --op xor                 | --op xor does not apply to --type float32
            allreduce --type bool              | --op sum does not apply to --type bool
            broadcast --op max                 | --op is for reductions
            allreduce --buffers gpu            | --buffers must be one of arena, ordinary
            --json                             | name what to time
            --json transfer                    | go after the word transfer
            transfer --op sum                  | --op must be one of put, get
            transfer --scheme ring             | --scheme must be one of pairwise, one-to-many, many-to-one
            transfer --sizes 0                 | a block has at least 1 byte
            transfer --batches 1,2049          | --batches must be from 1 to 2048
            transfer --depth 0                 | --depth must be from 1 to 64
            transfer --sizes 1Ti --depth 2     | more than 1Ti in flight
            """)
    void refusesBadFlagsBeforeLookingForASidecar(String arguments, String message) {
        StringWriter errors = new StringWriter();
        int exitCode = new CommandLine(new BenchCommand())
                .setErr(new PrintWriter(errors))
                .execute(arguments.split(" ", -1));
        assertThat(exitCode).isEqualTo(2);
        assertThat(errors.toString().lines().findFirst().orElseThrow()).contains(message);
    }

    @Test
    void takesPercentilesByNearestRank() {
        double[] oneToTwoHundred =
                IntStream.rangeClosed(1, 200).asDoubleStream().toArray();
        assertThat(Samples.of(oneToTwoHundred)).isEqualTo(new Samples(1, 100.5, 190, 198, 200));
        assertThat(Samples.of(7)).isEqualTo(new Samples(7, 7, 7, 7, 7));
    }

    @Test
    void reportsBandwidthAsNcclTestsDo() {
        CollectiveSettings settings = new CollectiveSettings(
                Collective.ALLREDUCE,
                DataType.FLOAT32,
                Op.SUM,
                false,
                BufferKind.ARENA,
                OptionalLong.empty(),
                Duration.ZERO);
        assertThat(new CollectiveResult(settings, 4, 2_000_000, 7, Samples.of(1100, 900, 1000), 0).json())
                .contains("\"algorithmGBps\":2.000000,\"busGBps\":3.000000");
    }
}
