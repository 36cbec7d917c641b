package io.commjob.client;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.commjob.channel.ChannelFiles;
import io.commjob.client.CommJobException.Reason;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvFileSource;

/** Runs the table of cases that the C client also runs. */
class JobEnvironmentTest {
    private record Found(int rank, int attempt, Path socket, int worldSize) {}

    @ParameterizedTest(name = "{0}")
    @CsvFileSource(
            files = "../channel/src/test/resources/discovery-cases.tsv",
            delimiter = '\t',
            quoteCharacter = '`',
            nullValues = "-")
    void findsTheRankAndTheSidecar(
            String name,
            String variables,
            Integer rank,
            Integer attempt,
            Path socket,
            Integer worldSize,
            Reason error,
            String message) {
        if (error == null) {
            assertThat(find(variables))
                    .as(name)
                    .isEqualTo(new Found(rank, attempt, socket, worldSize == null ? -1 : worldSize));
        } else {
            assertThatExceptionOfType(CommJobException.class)
                    .as(name)
                    .isThrownBy(() -> find(variables))
                    .withMessageStartingWith(message)
                    .extracting(CommJobException::reason)
                    .isEqualTo(error);
        }
    }

    private static Found find(String variables) {
        Map<String, String> pairs = Stream.ofNullable(variables)
                .flatMap(text -> Stream.of(text.split(" ", -1)))
                .map(pair -> pair.split("=", 2))
                .collect(toMap(pair -> pair[0], pair -> pair[1]));
        JobEnvironment environment = new JobEnvironment(pairs);
        return new Found(
                environment.rank(),
                environment.attempt(),
                ChannelFiles.socket(environment.directory()),
                environment.worldSize());
    }
}
