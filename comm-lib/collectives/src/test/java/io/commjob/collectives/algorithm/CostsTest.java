package io.commjob.collectives.algorithm;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.collectives.kernel.ElementType;
import io.commjob.collectives.kernel.Operator;
import io.commjob.collectives.reference.Scenario;
import io.commjob.collectives.selection.AlgorithmTable;
import io.commjob.collectives.selection.Choices;
import io.commjob.collectives.selection.Choices.Choice;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each algorithm on thousands of pods: the result, and what every pod sends against the cost in the manual. */
class CostsTest {
    static final List<Choice> CHOICES = Choices.all();

    private record Cost(long minMessages, long maxMessages, long bytes) {
        Cost(long messages, long bytes) {
            this(messages, messages, bytes);
        }
    }

    @ParameterizedTest
    @FieldSource("CHOICES")
    void sendsWhatItsAnalysisSays(Choice choice) {
        int pods = isQuadratic(choice) ? 512 : 4096;
        boolean chunked = choice.kind() == Kind.ALLREDUCE && !choice.algorithm().equals("doubling");
        Scenario scenario =
                new Scenario(choice.kind(), ElementType.INT8, Operator.SUM, pods, 77, chunked ? pods : 2, false, 5);

        List<Simulation.Pod> result = run(scenario, choice.table(256 << 10));

        for (int pod = 0; pod < pods; pod++) {
            Cost cost = cost(choice, scenario, pod);
            assertThat(result.get(pod).messagesSent)
                    .as("messages of pod %d", pod)
                    .isBetween(cost.minMessages(), cost.maxMessages());
            assertThat(result.get(pod).bytesSent).as("bytes of pod %d", pod).isEqualTo(cost.bytes());
        }
        int maxPeers = switch (choice.algorithm()) {
            case "ring" -> 2;
            case "direct", "pairwise" -> pods - 1;
            default -> 2 * log2(pods) - 1;
        };
        assertThat(result).allMatch(pod -> pod.peers.size() <= maxPeers);
    }

    /** So a pod needs the same few connections, whatever mix of these calls and roots a job makes. */
    @ParameterizedTest
    @ValueSource(ints = {3, 100, 257})
    void logarithmicAlgorithmsTalkOnlyToPodsAPowerOfTwoAway(int pods) {
        for (Choice choice : CHOICES) {
            if (List.of("direct", "pairwise", "ring").contains(choice.algorithm())) {
                continue;
            }
            List<Simulation.Pod> result = run(
                    new Scenario(choice.kind(), ElementType.INT8, Operator.SUM, pods, pods / 3, 3, true, 6),
                    choice.table(1024));

            for (int pod = 0; pod < pods; pod++) {
                int here = pod;
                assertThat(result.get(pod).peers)
                        .as("%s at pod %d", choice, pod)
                        .allMatch(peer -> Integer.bitCount(Math.floorMod(peer - here, pods)) == 1
                                || Integer.bitCount(Math.floorMod(here - peer, pods)) == 1);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 4})
    void allreduceSendsOneStreamForAPodOfAnySize(int members) {
        Placement placement = new Placement(
                IntStream.range(0, 2 * members).map(rank -> rank / members).toArray());
        Scenario small = new Scenario(Kind.ALLREDUCE, ElementType.FLOAT32, Operator.SUM, 2 * members, 0, 2, false, 1);
        AlgorithmTable table = AlgorithmTable.parse("");

        assertThat(Simulation.verify(small, placement, table::choose))
                .allMatch(pod -> pod.messagesSent == 1 && pod.bytesSent == 8);
        assertThat(Simulation.verify(small.withCount(1 << 18), placement, table::choose))
                .allMatch(pod -> pod.bytesSent == 1 << 20);
    }

    private static List<Simulation.Pod> run(Scenario scenario, AlgorithmTable table) {
        return Simulation.verify(
                scenario, new Placement(IntStream.range(0, scenario.ranks()).toArray()), table::choose);
    }

    /** Whether all pods together take a number of steps that grows with the square of the pods. */
    private static boolean isQuadratic(Choice choice) {
        return choice.algorithm().equals("ring")
                || List.of(Kind.ALLTOALL, Kind.ALLTOALLV, Kind.ALLGATHERV, Kind.REDUCESCATTERV)
                        .contains(choice.kind());
    }

    /** For a power of two of pods with one rank each, and one-byte elements that fit one slice. */
    private static Cost cost(Choice choice, Scenario scenario, int pod) {
        int pods = scenario.ranks();
        long rounds = log2(pods);
        long block = scenario.count();
        int relativePod = Math.floorMod(pod - scenario.root(), pods);
        int subtree = relativePod == 0 ? pods : Integer.lowestOneBit(relativePod);
        int nonRoot = relativePod == 0 ? 0 : 1;
        int forwards = (choice.kind() == Kind.BROADCAST ? relativePod : pod) < pods - 1 ? 1 : 0;
        IntUnaryOperator inputAhead = distance -> scenario.inputCount(pod, (pod + distance) % pods);
        IntUnaryOperator outputAhead = distance -> scenario.outputCount(pod, (pod + distance) % pods);
        LongSupplier othersBytes =
                () -> IntStream.range(1, pods).map(inputAhead).sum();
        LongSupplier othersBlocks = () -> IntStream.range(1, pods)
                .map(inputAhead)
                .filter(count -> count > 0)
                .count();
        int own = inputAhead.applyAsInt(0);

        return switch (choice.kind().label() + " " + choice.algorithm()) {
            case "barrier dissemination" -> new Cost(rounds, 0);
            case "broadcast tree" -> new Cost(rounds, log2(subtree) * block);
            case "broadcast chain", "scan chain", "exscan chain" -> new Cost(rounds + forwards, forwards * block);
            case "reduce tree" -> new Cost(rounds, nonRoot * block);
            case "reduce chain", "gather direct" -> new Cost(rounds + nonRoot, nonRoot * block);
            case "allreduce doubling" -> new Cost(rounds, rounds * block);
            case "allreduce halving" -> new Cost(2 * rounds, 3 * rounds + 1, 2L * (pods - 1) * block / pods);
            case "allreduce ring" -> new Cost(2L * (pods - 1), 2L * (pods - 1) * block / pods);
            case "gather tree" -> new Cost(rounds, nonRoot * block * subtree);
            case "scatter tree" -> new Cost(rounds, (subtree - 1) * block);
            case "scatter direct" ->
                relativePod > 0 ? new Cost(rounds, 0) : new Cost(rounds + pods - 1, othersBytes.getAsLong());
            case "gatherv direct" ->
                relativePod == 0 ? new Cost(rounds, 0) : new Cost(rounds + 1 + Math.min(own, 1), 8L + own);
            case "scatterv direct" ->
                relativePod > 0
                        ? new Cost(rounds, 0)
                        : new Cost(
                                rounds + pods - 1 + othersBlocks.getAsLong(),
                                8L * (pods - 1) + othersBytes.getAsLong());
            case "allgather bruck" -> new Cost(rounds, (pods - 1) * block);
            case "allgatherv bruck" ->
                new Cost(
                        rounds,
                        IntStream.range(0, log2(pods))
                                .flatMap(round -> IntStream.range(0, 1 << round))
                                .map(outputAhead)
                                .sum());
            case "allgather ring", "allgatherv ring" ->
                new Cost(pods - 1, IntStream.range(0, pods - 1).map(outputAhead).sum());
            case "reducescatter halving", "reducescatterv halving" -> new Cost(rounds, othersBytes.getAsLong());
            case "reducescatter ring", "reducescatterv ring", "alltoall pairwise" ->
                new Cost(pods - 1, othersBytes.getAsLong());
            case "alltoall bruck" -> new Cost(rounds, rounds * pods / 2 * block);
            case "alltoallv pairwise" ->
                new Cost(rounds + pods - 1 + othersBlocks.getAsLong(), 8L * (pods - 1) + othersBytes.getAsLong());
            case "scan doubling", "exscan doubling" ->
                new Cost(rounds, (Integer.SIZE - Integer.numberOfLeadingZeros(pods - 1 - pod)) * block);
            default -> throw new AssertionError("no cost is known for " + choice);
        };
    }

    private static int log2(int power) {
        return Integer.numberOfTrailingZeros(power);
    }
}
