package io.commjob.collectives.reference;

import io.commjob.collectives.algorithm.Kind;
import io.commjob.collectives.kernel.ElementType;
import io.commjob.collectives.kernel.Operator;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * One call by all ranks of a group, with every detail drawn from a seed, so that any process can rebuild it.
 *
 * @param count the elements of a block; where counts vary, the upper bound
 * @param inPlace whether about half of the ranks that may work in place do so
 */
public record Scenario(
        Kind kind, ElementType type, Operator operator, int ranks, int root, int count, boolean inPlace, long seed) {
    /** Draws a type, an operator that applies to it, a root, and whether to work in place. */
    public static Scenario draw(Kind kind, int ranks, int count, long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        List<ElementType> types = List.of(ElementType.values());
        ElementType type = types.get(random.nextInt(types.size()));
        List<Operator> operators = Arrays.stream(Operator.values())
                .filter(operator -> operator.appliesTo(type))
                .toList();
        Operator operator = operators.get(random.nextInt(operators.size()));
        return new Scenario(kind, type, operator, ranks, random.nextInt(ranks), count, random.nextBoolean(), seed);
    }

    public Scenario withCount(int elements) {
        return new Scenario(kind, type, operator, ranks, root, elements, inPlace, seed);
    }

    public Scenario withInPlace(boolean some) {
        return new Scenario(kind, type, operator, ranks, root, count, some, seed);
    }

    public boolean countsVary() {
        return kind.name().endsWith("V");
    }

    /** How many blocks a rank's input has: none, one, or one for each rank. */
    public int inputBlocks(int rank) {
        return switch (kind) {
            case BARRIER -> 0;
            case BROADCAST -> rank == root ? 1 : 0;
            case SCATTER, SCATTERV -> rank == root ? ranks : 0;
            case REDUCESCATTER, REDUCESCATTERV, ALLTOALL, ALLTOALLV -> ranks;
            default -> 1;
        };
    }

    public int outputBlocks(int rank) {
        return switch (kind) {
            case BARRIER -> 0;
            case BROADCAST -> rank == root ? 0 : 1;
            case REDUCE -> rank == root ? 1 : 0;
            case EXSCAN -> rank == 0 ? 0 : 1;
            case GATHER, GATHERV -> rank == root ? ranks : 0;
            case ALLGATHER, ALLGATHERV, ALLTOALL, ALLTOALLV -> ranks;
            default -> 1;
        };
    }

    /** The elements in one block of a rank's input. */
    public int inputCount(int rank, int block) {
        return switch (kind) {
            case GATHERV, ALLGATHERV -> variedCount(rank, 0);
            case SCATTERV, REDUCESCATTERV -> variedCount(block, 0);
            case ALLTOALLV ->
                inPlace ? variedCount(Math.min(rank, block), Math.max(rank, block)) : variedCount(rank, block);
            default -> count;
        };
    }

    public int outputCount(int rank, int block) {
        return switch (kind) {
            case GATHERV, ALLGATHERV -> variedCount(block, 0);
            case SCATTERV, REDUCESCATTERV -> variedCount(rank, 0);
            case ALLTOALLV -> inputCount(/* rank= */ block, /* block= */ rank);
            default -> count;
        };
    }

    /** Where a block starts in a rank's input, in elements. */
    public int inputOffset(int rank, int block) {
        return isPacked(inputBlocks(rank))
                ? IntStream.range(0, block)
                        .map(before -> inputCount(rank, before))
                        .sum()
                : offset(rank, block, inputBlocks(rank));
    }

    public int outputOffset(int rank, int block) {
        return isPacked(outputBlocks(rank))
                ? IntStream.range(0, block)
                        .map(before -> outputCount(rank, before))
                        .sum()
                : offset(rank, block, outputBlocks(rank));
    }

    /** The elements in a rank's whole input, with any gaps. */
    public int inputLength(int rank) {
        if (isPacked(inputBlocks(rank))) {
            return inputOffset(rank, inputBlocks(rank));
        }
        return inputBlocks(rank) == 1 ? inputCount(rank, 0) : inputBlocks(rank) * stride();
    }

    public int outputLength(int rank) {
        if (isPacked(outputBlocks(rank))) {
            return outputOffset(rank, outputBlocks(rank));
        }
        return outputBlocks(rank) == 1 ? outputCount(rank, 0) : outputBlocks(rank) * stride();
    }

    public boolean isInPlace(int rank) {
        return inPlace && inputBlocks(rank) > 0 && outputBlocks(rank) > 0 && choice(2, 0, rank) == 0;
    }

    /** Where the input starts in the one buffer of a rank that works in place. */
    public int inPlaceInputStart(int rank) {
        return outputBlocks(rank) > inputBlocks(rank) ? outputOffset(rank, rank) : 0;
    }

    public int inPlaceOutputStart(int rank) {
        return inputBlocks(rank) > outputBlocks(rank) ? inputOffset(rank, rank) : 0;
    }

    /** A number below {@code bound} that depends only on the seed and the arguments. */
    public int choice(int bound, int topic, long subject) {
        return new SplittableRandom(seed + 1_000_003L * (31 * subject + topic + 1)).nextInt(bound);
    }

    private int variedCount(int first, int second) {
        long pair = (long) first * ranks + second;
        return switch (choice(4, 1, pair)) {
            case 0 -> 0;
            case 1 -> count;
            default -> choice(count + 1, 2, pair);
        };
    }

    /** Whether blocks of varying counts lie end to end. */
    private boolean isPacked(int blocks) {
        return blocks > 1 && countsVary() && (seed & 3) == 0;
    }

    /** Otherwise such blocks have gaps between them, and odd ranks keep theirs in reverse order. */
    private int offset(int rank, int block, int blocks) {
        return blocks <= 1 ? 0 : stride() * (countsVary() && rank % 2 == 1 ? blocks - 1 - block : block);
    }

    private int stride() {
        return countsVary() ? count + (int) (seed & 1) : count;
    }
}
