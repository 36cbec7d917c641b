package io.commjob.collectives.reference;

import io.commjob.collectives.algorithm.Kind;
import io.commjob.collectives.kernel.ElementType;
import io.commjob.collectives.kernel.Operator;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** Every rank's input for a scenario, and the outputs that one process would compute from them, rank by rank. */
public final class Reference {
    /** What a separate output holds before the call, and in its gaps after it. */
    private static final byte UNTOUCHED = 0x5A;

    private final Scenario scenario;
    private final int width;
    private final byte[][] inputs;
    private final Map<List<Integer>, byte[]> totals = new HashMap<>();

    public Reference(Scenario scenario) {
        this.scenario = scenario;
        width = scenario.type().bytes();
        inputs = IntStream.range(0, scenario.ranks()).mapToObj(this::drawInput).toArray(byte[][]::new);
    }

    public byte[] input(int rank) {
        return inputs[rank];
    }

    /** The buffer that holds the rank's output, before the call. In place, it holds the input too. */
    public byte[] before(int rank) {
        boolean inPlace = scenario.isInPlace(rank);
        byte[] buffer = new byte[Math.max(scenario.outputLength(rank) * width, inPlace ? inputs[rank].length : 0)];
        Arrays.fill(buffer, UNTOUCHED);
        if (inPlace) {
            System.arraycopy(inputs[rank], 0, buffer, scenario.inPlaceInputStart(rank) * width, inputs[rank].length);
        }
        return buffer;
    }

    /** The same buffer after the call. */
    public byte[] after(int rank) {
        byte[] buffer = before(rank);
        int start = scenario.isInPlace(rank) ? scenario.inPlaceOutputStart(rank) : 0;
        for (int block = 0; block < scenario.outputBlocks(rank); block++) {
            byte[] result = outputBlock(rank, block);
            System.arraycopy(result, 0, buffer, (start + scenario.outputOffset(rank, block)) * width, result.length);
        }
        return buffer;
    }

    private byte[] outputBlock(int rank, int block) {
        return switch (scenario.kind()) {
            case BARRIER -> throw new AssertionError("a barrier has no output");
            case BROADCAST -> inputBlock(scenario.root(), 0);
            case GATHER, GATHERV, ALLGATHER, ALLGATHERV -> inputBlock(block, 0);
            case SCATTER, SCATTERV -> inputBlock(scenario.root(), rank);
            case ALLTOALL, ALLTOALLV -> inputBlock(/* rank= */ block, /* block= */ rank);
            case REDUCE, ALLREDUCE -> total(scenario.ranks(), 0);
            case REDUCESCATTER, REDUCESCATTERV -> total(scenario.ranks(), rank);
            case SCAN -> total(rank + 1, 0);
            case EXSCAN -> total(rank, 0);
        };
    }

    private byte[] inputBlock(int rank, int block) {
        int start = scenario.inputOffset(rank, block) * width;
        return Arrays.copyOfRange(inputs[rank], start, start + scenario.inputCount(rank, block) * width);
    }

    /** The reduction of one block over the first {@code terms} ranks. */
    private byte[] total(int terms, int block) {
        return totals.computeIfAbsent(List.of(terms, block), _ -> {
            List<byte[]> operands = IntStream.range(0, terms)
                    .mapToObj(rank -> inputBlock(rank, block))
                    .toList();
            byte[] result = Elements.reduce(scenario.type(), scenario.operator(), operands);
            return scenario.operator() == Operator.AVG ? Elements.divide(scenario.type(), result, terms) : result;
        });
    }

    /** Random bytes. For a reduction, values whose result is the same in any order but shows a missing operand. */
    private byte[] drawInput(int rank) {
        Kind kind = scenario.kind();
        ElementType type = scenario.type();
        SplittableRandom random = new SplittableRandom(scenario.seed() * 65_537 + rank);
        byte[] input = new byte[scenario.inputLength(rank) * width];
        random.nextBytes(input);
        for (int index = 0; kind.reduces() && index < input.length / width; index++) {
            boolean rare = random.nextInt(scenario.ranks() + 1) == 0;
            if (type.isFloat()) {
                Elements.putFloat(type, input, index, drawFloat(rank, random));
            } else if (type == ElementType.BOOL) {
                boolean all = scenario.operator() == Operator.AND || scenario.operator() == Operator.MIN;
                input[index] = (byte) (rare == all ? 0 : 1);
            } else if (scenario.operator() == Operator.PRODUCT) {
                Elements.putInteger(type, input, index, random.nextLong() | 1);
            } else if (scenario.operator() == Operator.AND || scenario.operator() == Operator.OR) {
                long sparse = random.longs(3).reduce(-1, (left, right) -> left & right);
                Elements.putInteger(type, input, index, scenario.operator() == Operator.AND ? ~sparse : sparse);
            }
        }
        return input;
    }

    /** Up to 17 ranks, sums and products of these are exact even in the half-size types. */
    private double drawFloat(int rank, SplittableRandom random) {
        if (scenario.operator() == Operator.PRODUCT) {
            return Math.scalb(
                    random.nextBoolean() ? 1.0 : -1.0, rank % 2 == 0 ? random.nextInt(2) : -random.nextInt(2));
        }
        return random.nextInt(-15, 16);
    }
}
