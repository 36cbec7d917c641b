package io.commjob.collectives.selection;

import io.commjob.collectives.algorithm.Algorithm;
import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.Dissemination;
import io.commjob.collectives.algorithm.Kind;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;

/**
 * Chooses each call's algorithm: that of the first rule whose conditions hold and whose algorithm fits the call. The
 * user's rules come before those in {@code default-algorithms.txt}.
 */
public final class AlgorithmTable {
    private static final Algorithm BARRIER = new Dissemination();

    private record Choice(Predicate<Collective> conditions, Algorithm algorithm) {}

    private final Map<Kind, List<Choice>> choices = new EnumMap<>(Kind.class);

    private AlgorithmTable() {}

    /**
     * Makes the table of the given rules, followed by the default ones.
     *
     * @throws IllegalArgumentException with one sentence that quotes the faulty rule
     */
    public static AlgorithmTable parse(String rules) {
        Rules given = Rules.parse(rules);
        Rules defaults = Rules.parse(defaultRules());
        long slice = given.slice().orElse(defaults.slice().orElseThrow());
        AlgorithmTable table = new AlgorithmTable();
        given.rules().forEach(rule -> table.add(rule, rule.slice().orElse(slice)));
        defaults.rules()
                .forEach(rule ->
                        table.add(rule, given.slice().orElse(rule.slice().orElse(slice))));
        return table;
    }

    /** Allocates nothing, and depends only on what all ranks agree on. */
    public Algorithm choose(Collective call) {
        Kind kind = call.kind();
        boolean sizeIsShared = kind != Kind.GATHERV && kind != Kind.SCATTERV && kind != Kind.ALLTOALLV;
        if (sizeIsShared && call.blockBytes() == 0) {
            return BARRIER;
        }
        List<Choice> candidates = choices.getOrDefault(kind, List.of());
        // An iterator would be allocated until this is compiled.
        for (int i = 0; i < candidates.size(); i++) {
            Choice choice = candidates.get(i);
            if (choice.conditions.test(call) && choice.algorithm.fits(call)) {
                return choice.algorithm;
            }
        }
        throw new IllegalStateException("The default rules leave out a case of " + kind.label());
    }

    static String defaultRules() {
        try (InputStream text = AlgorithmTable.class.getResourceAsStream("default-algorithms.txt")) {
            return new String(Objects.requireNonNull(text).readAllBytes(), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void add(Rules.Rule rule, long slice) {
        Algorithm algorithm = Objects.requireNonNull(
                        AlgorithmCatalog.of(rule.kind()).get(rule.algorithm()))
                .apply(slice);
        choices.computeIfAbsent(rule.kind(), _ -> new ArrayList<>()).add(new Choice(rule.conditions(), algorithm));
    }
}
