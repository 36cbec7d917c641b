package io.commjob.cli.bench;

import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** Which ranks make one-sided transfers, and whose memory they reach. */
enum TransferScheme {
    /** Each rank of the first half to one of the second. With an odd count, the last rank is idle. */
    PAIRWISE,
    ONE_TO_MANY,
    MANY_TO_ONE;

    record Link(int initiator, int target) {}

    List<Link> links(int ranks) {
        return switch (this) {
            case PAIRWISE ->
                IntStream.range(0, ranks / 2)
                        .mapToObj(rank -> new Link(rank, rank + ranks / 2))
                        .toList();
            case ONE_TO_MANY ->
                IntStream.range(1, ranks).mapToObj(rank -> new Link(0, rank)).toList();
            case MANY_TO_ONE ->
                IntStream.range(1, ranks).mapToObj(rank -> new Link(rank, 0)).toList();
        };
    }

    /** The index of the link's part of its target's region. */
    int indexAtTarget(Link link) {
        return this == MANY_TO_ONE ? link.initiator() - 1 : 0;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
