package io.commjob.collectives.selection;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.commjob.collectives.algorithm.Algorithm;
import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.Kind;
import io.commjob.collectives.algorithm.Placement;
import io.commjob.collectives.algorithm.UniformCall;
import io.commjob.collectives.algorithm.unrooted.ChainScan;
import io.commjob.collectives.algorithm.unrooted.DoublingAllreduce;
import io.commjob.collectives.algorithm.unrooted.HalvingAllreduce;
import io.commjob.collectives.algorithm.unrooted.PairwiseAlltoall;
import io.commjob.collectives.algorithm.unrooted.RingAllreduce;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class AlgorithmTableTest {
    private static final Path MANUAL = Path.of("../../docs/algorithms.md");

    @ParameterizedTest
    @EnumSource
    void defaultsCoverEveryCall(Kind kind) {
        AlgorithmTable table = AlgorithmTable.parse("");
        for (Placement placement : List.of(
                UniformCall.placement(1, 1), UniformCall.placement(256, 256), new Placement(new int[] {4, 2, 4}))) {
            for (long bytes : List.of(0L, 8L, 1L << 40)) {
                Collective call = new UniformCall(kind, bytes, placement, 0, false);

                assertThat(table.choose(call).fits(call)).isTrue();
            }
        }
    }

    @ParameterizedTest
    @CsvSource({
        "bytes<1Ki, false",
        "bytes<=1Ki, true",
        "bytes=1024, true",
        "bytes>=1Ki, true",
        "bytes>1Ki, false",
        "bytes<1Mi, true",
        "pods=4, true",
        "ranks=4, false",
        "ranks=8 bytes/pod=256, true",
        "ranks=8 bytes/pod>256, false"
    })
    void appliesARuleOnlyWhereAllItsConditionsHold(String conditions, boolean applies) {
        Algorithm chosen = allreduce("allreduce " + conditions + " ring");

        assertThat(chosen).isInstanceOf(applies ? RingAllreduce.class : DoublingAllreduce.class);
    }

    @Test
    void takesTheFirstRuleAndTheNearestSliceSize() {
        assertThat(allreduce("allreduce ring; allreduce halving")).isEqualTo(new RingAllreduce(256 << 10));
        assertThat(allreduce("slice=64")).isEqualTo(new DoublingAllreduce(64));
        assertThat(allreduce(" # a; note\r\n\treducescatter,allreduce  ring # another\n\nslice=1Ki;"))
                .isEqualTo(new RingAllreduce(1024));
        assertThat(allreduce("slice=1Ki; allreduce ring slice=16")).isEqualTo(new RingAllreduce(16));
    }

    @Test
    void theUsersSliceWinsOverThatOfADefaultRule() {
        Collective large = new UniformCall(Kind.ALLREDUCE, 1 << 20, UniformCall.placement(2, 1), 0, false);

        assertThat(AlgorithmTable.parse("").choose(large)).isEqualTo(new HalvingAllreduce(1 << 20));
        assertThat(AlgorithmTable.parse("slice=64").choose(large)).isEqualTo(new HalvingAllreduce(64));
    }

    @Test
    void passesOverAnAlgorithmThatDoesNotFitTheGroup() {
        AlgorithmTable table = AlgorithmTable.parse("alltoall bruck; scan doubling");

        assertThat(table.choose(new UniformCall(Kind.ALLTOALL, 64, UniformCall.placement(64, 256), 0, false)))
                .isInstanceOf(PairwiseAlltoall.class);
        assertThat(table.choose(new UniformCall(Kind.SCAN, 64, new Placement(new int[] {0, 1, 0}), 0, false)))
                .isInstanceOf(ChainScan.class);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            alreduce ring | "alreduce" is not a collective; use one of barrier, broadcast,
            allreduce, ring | "" is not a collective
            allreduce bruck | allreduce needs exactly one of these algorithms: doubling, halving, ring.
            allreduce | allreduce needs exactly one
            allreduce ring halving | allreduce needs exactly one
            gather,gatherv tree | gatherv needs exactly one of these algorithms: direct.
            allreduce size>4 ring | "size" is not something to compare; use one of bytes, bytes/pod, pods, ranks.
            allreduce bytes>4KB ring | "4KB" is not a number
            allreduce bytes>-1 ring | "-1" is not a number
            allreduce bytes>99999999999Gi ring | 99999999999Gi is too large.
            slice=0 | the slice must be a multiple of 8 bytes, from 8 to 1Mi.
            slice=12 | the slice must be
            allreduce ring slice=2Mi | the slice must be
            """)
    void quotesAFaultyRuleAndSaysWhatToChange(String rule, String advice) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> AlgorithmTable.parse("barrier dissemination;" + rule))
                .withMessageStartingWith("In the algorithm rule \"" + rule + "\", " + advice);
    }

    @Test
    void manualShowsTheDefaultsAndOnlyRulesThatParse() throws IOException {
        String manual = Files.readString(MANUAL);
        List<String> examples = Pattern.compile("COMMJOB_ALGORITHMS='([^']*)'")
                .matcher(manual)
                .results()
                .map(match -> match.group(1))
                .toList();

        assertThat(manual).contains(AlgorithmTable.defaultRules());
        assertThat(examples).isNotEmpty().allSatisfy(AlgorithmTable::parse);
    }

    private static Algorithm allreduce(String rules) {
        return AlgorithmTable.parse(rules)
                .choose(new UniformCall(Kind.ALLREDUCE, 1024, UniformCall.placement(4, 2), 0, false));
    }
}
