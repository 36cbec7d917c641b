package io.commjob.collectives.algorithm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.collectives.kernel.ElementType;
import io.commjob.collectives.kernel.Operator;
import io.commjob.collectives.reference.Elements;
import io.commjob.collectives.reference.Scenario;
import io.commjob.collectives.reference.Shapes;
import io.commjob.collectives.selection.AlgorithmTable;
import io.commjob.collectives.selection.Choices;
import io.commjob.collectives.selection.Choices.Choice;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;

/** Every algorithm against the sequential reference, in the {@link Simulation}. */
@PropertyDefaults(edgeCases = EdgeCasesMode.NONE)
class AlgorithmsTest {
    @Property(seed = "1", tries = 12_000)
    void matchesTheReference(
            @ForAll("choices") Choice choice, @ForAll("worldSizes") int ranks, @ForAll("seeds") long seed) {
        SplittableRandom random = new SplittableRandom(~seed);
        Placement placement = new Placement(Shapes.podOfRank(ranks, random));
        int slice = 8 * random.nextInt(2, 9);
        Scenario scenario = Scenario.draw(choice.kind(), ranks, 0, seed);
        scenario = scenario.withCount(Shapes.count(slice / scenario.type().bytes(), placement.pods(), random));

        Simulation.verify(scenario, placement, choice.table(slice)::choose);
    }

    /** Here pieces are cut short by the bounds on a slice, and batches of ranks or rounds take several slices. */
    @Property(seed = "2", tries = 90)
    void matchesTheReferenceWithFullSlices(
            @ForAll("choices") Choice choice,
            @ForAll @IntRange(min = 2, max = 5) int ranks,
            @ForAll("seeds") long seed) {
        Placement placement = new Placement(Shapes.podOfRank(ranks, new SplittableRandom(seed)));
        Scenario scenario = new Scenario(
                choice.kind(), ElementType.INT64, Operator.SUM, ranks, ranks / 2, 131_101, seed % 2 == 0, seed);

        Simulation.verify(scenario, placement, choice.table(1 << 20)::choose);
    }

    /** These sums round, so any change in their order would show. */
    @Property(seed = "3", tries = 600)
    void givesTheSameBitsForEveryKindOfBuffer(
            @ForAll("reductions") Choice choice, @ForAll("worldSizes") int ranks, @ForAll("seeds") long seed) {
        Placement placement = new Placement(Shapes.podOfRank(ranks, new SplittableRandom(seed)));
        List<byte[]> apart = roundedSums(choice, placement, false, seed);

        assertThat(roundedSums(choice, placement, true, seed)).containsExactlyElementsOf(apart);
        if (choice.kind() == Kind.ALLREDUCE) {
            assertThat(apart).containsOnly(apart.getFirst());
        }
    }

    @Property(seed = "4", tries = 600)
    void letsNoPodSucceedIfTwoRanksDisagreeOnABlock(
            @ForAll("fencedKinds") Kind kind, @ForAll("worldSizes") int ranks, @ForAll("seeds") long seed) {
        SplittableRandom random = new SplittableRandom(~seed);
        Placement placement = new Placement(Shapes.podOfRank(ranks, random));
        Scenario scenario = Scenario.draw(kind, ranks, 5, seed);
        int from = kind == Kind.SCATTERV ? scenario.root() : random.nextInt(ranks);
        int to = kind == Kind.GATHERV ? scenario.root() : random.nextInt(ranks);

        try (Simulation simulation = new Simulation(scenario, seed)) {
            simulation.run(
                    placement.pods(),
                    pod -> new PodCall(scenario, placement, pod) {
                        @Override
                        public long outputBytes(int member, int rank) {
                            boolean wrong = rankOf(member) == to && (kind == Kind.SCATTERV || rank == from);
                            return super.outputBytes(member, rank) + (wrong ? type().bytes() : 0);
                        }
                    },
                    AlgorithmTable.parse("")::choose);

            assertThat(simulation.mismatches).containsExactly(List.of(from, to));
            assertThat(simulation.pods).noneMatch(Simulation.Pod::hasFinished);
        }
    }

    private static List<byte[]> roundedSums(Choice choice, Placement placement, boolean inPlace, long seed) {
        int ranks = placement.ranks();
        Scenario scenario = new Scenario(choice.kind(), ElementType.FLOAT32, Operator.SUM, ranks, 0, 37, inPlace, seed);
        SplittableRandom values = new SplittableRandom(seed);
        try (Simulation simulation = new Simulation(scenario, inPlace ? seed : ~seed)) {
            for (int rank = 0; rank < ranks; rank++) {
                byte[] input = new byte[scenario.inputLength(rank) * Float.BYTES];
                for (int index = 0; index < scenario.inputLength(rank); index++) {
                    Elements.putFloat(ElementType.FLOAT32, input, index, values.nextGaussian());
                }
                simulation.memory(rank).input.copyFrom(MemorySegment.ofArray(input));
            }
            simulation.run(placement.pods(), pod -> new PodCall(scenario, placement, pod), choice.table(32)::choose);
            simulation.checkProgress();
            return IntStream.range(0, ranks)
                    .mapToObj(rank -> simulation.memory(rank).output.toArray(JAVA_BYTE))
                    .toList();
        }
    }

    @Provide
    Arbitrary<Choice> choices() {
        return Arbitraries.of(Choices.all());
    }

    @Provide
    Arbitrary<Choice> reductions() {
        return choices().filter(choice -> choice.kind().reduces());
    }

    @Provide
    Arbitrary<Kind> fencedKinds() {
        return Arbitraries.of(Kind.GATHERV, Kind.SCATTERV, Kind.ALLTOALLV);
    }

    @Provide
    Arbitrary<Integer> worldSizes() {
        return Arbitraries.of(IntStream.rangeClosed(1, Shapes.MAX_RANKS).boxed().toList());
    }

    @Provide
    Arbitrary<Long> seeds() {
        return Arbitraries.randomValue(random -> random.nextLong());
    }
}
