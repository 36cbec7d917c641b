package io.commjob.collectives;

import java.util.Arrays;
import java.util.List;

/** Every pair of a kind and one of its algorithms. */
final class Choices {
    record Choice(Kind kind, String algorithm) {
        /** Picks this algorithm wherever it fits. */
        AlgorithmTable table(int slice) {
            return AlgorithmTable.parse(kind.label() + " " + algorithm + " slice=" + slice);
        }
    }

    private Choices() {}

    static List<Choice> all() {
        return Arrays.stream(Kind.values())
                .flatMap(kind -> Catalogue.of(kind).keySet().stream().sorted().map(name -> new Choice(kind, name)))
                .toList();
    }
}
