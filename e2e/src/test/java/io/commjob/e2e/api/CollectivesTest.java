package io.commjob.e2e.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.commjob.collectives.algorithm.Kind;
import io.commjob.collectives.selection.Choices;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.FieldSource;

/** A sample of the engine's property tests, through real sidecars and UCX. */
class CollectivesTest {
    /** Between them they use every algorithm; the last is the default table. */
    static final List<Arguments> JOBS = List.of(
            arguments(3, 2, 6, 64, Choices.rules(0) + "; slice=64"),
            arguments(5, 1, 4, 64, Choices.rules(1) + "; slice=64"),
            arguments(3, 1, 2, 64, Choices.rules(2) + "; slice=64"),
            arguments(2, 2, 1, 256 << 10, ""));

    @ParameterizedTest
    @FieldSource("JOBS")
    void everyOperationMatchesTheReference(int pods, int ranksPerPod, int rounds, int sliceBytes, String rules) {
        String output = JavaRanks.command(pods, ranksPerPod)
                .with(
                        "-cp",
                        System.getProperty("java.class.path"),
                        TrialRank.class.getName(),
                        "" + rounds,
                        "" + sliceBytes)
                .env("COMMJOB_ALGORITHMS", rules)
                .output();

        String passed = "passed " + (Kind.values().length * (rounds + 1) + rounds) + " trials";
        assertThat(output.lines()).containsExactlyElementsOf(Collections.nCopies(pods * ranksPerPod, passed));
    }
}
