package io.commjob.collectives.selection;

import io.commjob.collectives.algorithm.Kind;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;

/** Every pair of a kind and one of its algorithms. */
public final class Choices {
    public record Choice(Kind kind, String algorithm) {
        /** Picks this algorithm wherever it fits. */
        public AlgorithmTable table(int slice) {
            return AlgorithmTable.parse(kind.label() + " " + algorithm + " slice=" + slice);
        }
    }

    private Choices() {}

    /** The most algorithms that one kind has. */
    public static int maxPerKind() {
        return Arrays.stream(Kind.values())
                .mapToInt(kind -> AlgorithmCatalog.of(kind).size())
                .max()
                .orElseThrow();
    }

    /** Rules that give each kind its algorithm with this index, modulo the number that it has. */
    public static String rules(int number) {
        return Arrays.stream(Kind.values())
                .map(kind -> kind.label() + " "
                        + names(kind).get(number % names(kind).size()))
                .collect(Collectors.joining("; "));
    }

    public static List<Choice> all() {
        return Arrays.stream(Kind.values())
                .flatMap(kind -> names(kind).stream().map(name -> new Choice(kind, name)))
                .toList();
    }

    private static List<String> names(Kind kind) {
        return AlgorithmCatalog.of(kind).keySet().stream().sorted().toList();
    }
}
