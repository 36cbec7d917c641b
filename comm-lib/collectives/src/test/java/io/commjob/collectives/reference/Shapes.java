package io.commjob.collectives.reference;

import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;

/** The counts and groups that property tests draw from. */
public final class Shapes {
    public static final int MAX_RANKS = 17;

    private static final List<Integer> SMALL_COUNTS = List.of(0, 1, 1, 2, 3, 5, 7, 13, 31, 61, 131);

    private Shapes() {}

    /** 0, 1, a prime, or within one element of a slice boundary. An allreduce's slice has a chunk for every pod. */
    public static int count(int sliceElements, int pods, SplittableRandom random) {
        if (random.nextBoolean()) {
            return SMALL_COUNTS.get(random.nextInt(SMALL_COUNTS.size()));
        }
        int slices = random.nextBoolean() ? random.nextInt(1, 4) : pods;
        return slices * sliceElements + random.nextInt(-1, 2);
    }

    /** The pod of each rank: one pod per rank, or uneven pods with consecutive or interleaved ranks. */
    public static int[] podOfRank(int ranks, SplittableRandom random) {
        int[] pods = new int[ranks];
        int style = random.nextInt(4);
        int maxPods = random.nextInt(1, ranks + 1);
        Arrays.setAll(pods, rank -> style == 0 ? rank : random.nextInt(maxPods));
        if (style == 1) {
            Arrays.sort(pods);
        }
        return pods;
    }

    /** The ranks in each pod of a job: one, or uneven numbers. */
    public static int[] ranksPerPod(int ranks, SplittableRandom random) {
        int[] counts = new int[ranks];
        Arrays.stream(podOfRank(ranks, random)).forEach(pod -> counts[pod]++);
        return Arrays.stream(counts).filter(count -> count > 0).toArray();
    }
}
