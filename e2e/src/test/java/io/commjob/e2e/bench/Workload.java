package io.commjob.e2e.bench;

import java.time.Duration;
import java.util.Collections;
import java.util.List;

/** What each implementation runs in one round. */
record Workload(Shape shape, List<String> collectives, List<Long> sizes, Duration warmUp, Duration gap) {
    /** In the order in which they are run and reported. */
    List<Cell> cells() {
        return collectives.stream()
                .flatMap(collective -> sizes.stream().map(bytes -> new Cell(collective, bytes)))
                .toList();
    }

    long largestSize() {
        return Collections.max(sizes);
    }
}
