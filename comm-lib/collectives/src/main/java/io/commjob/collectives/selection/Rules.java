package io.commjob.collectives.selection;

import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.Kind;
import io.commjob.collectives.algorithm.Slicing;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The text of an algorithm table, parsed.
 *
 * @param slice the slice size for all rules that name none
 */
record Rules(List<Rule> rules, OptionalLong slice) {
    private static final String SLICE = "slice=";
    private static final Pattern CONDITION = Pattern.compile("([^<=>]*)(<=|>=|<|>|=)(.*)");
    private static final Pattern NUMBER = Pattern.compile("([0-9]{1,18})(|Ki|Mi|Gi)");

    /** Picks an algorithm for calls of one kind that meet all the conditions. */
    record Rule(Kind kind, Predicate<Collective> conditions, String algorithm, OptionalLong slice) {}

    static Rules parse(String text) {
        List<Rule> rules = new ArrayList<>();
        OptionalLong slice = OptionalLong.empty();
        for (String line : text.replaceAll("#.*", "").split("[;\\r\\n]", -1)) {
            List<String> words = List.of(line.strip().split("\\s+", -1));
            try {
                if (words.size() == 1 && words.getFirst().startsWith(SLICE)) {
                    slice = slice(words.getFirst());
                } else if (!line.isBlank()) {
                    addRule(words, rules);
                }
            } catch (IllegalArgumentException e) {
                throw new IllegalArgumentException(
                        "In the algorithm rule \"" + String.join(" ", words) + "\", " + e.getMessage() + ".", e);
            }
        }
        return new Rules(rules, slice);
    }

    private static void addRule(List<String> words, List<Rule> rules) {
        List<Kind> kinds =
                Arrays.stream(words.getFirst().split(",", -1)).map(Rules::kind).toList();
        Predicate<Collective> conditions = _ -> true;
        List<String> algorithms = new ArrayList<>();
        OptionalLong slice = OptionalLong.empty();
        for (String word : words.subList(1, words.size())) {
            Matcher condition = CONDITION.matcher(word);
            if (word.startsWith(SLICE)) {
                slice = slice(word);
            } else if (condition.matches()) {
                conditions = conditions.and(condition(condition.group(1), condition.group(2), condition.group(3)));
            } else {
                algorithms.add(word);
            }
        }
        for (Kind kind : kinds) {
            TreeSet<String> known = new TreeSet<>(AlgorithmCatalog.of(kind).keySet());
            if (algorithms.size() != 1 || !known.contains(algorithms.getFirst())) {
                throw new IllegalArgumentException(
                        kind.label() + " needs exactly one of these algorithms: " + String.join(", ", known));
            }
            rules.add(new Rule(kind, conditions, algorithms.getFirst(), slice));
        }
    }

    private static Kind kind(String word) {
        List<Kind> kinds = List.of(Kind.values());
        List<String> labels = kinds.stream().map(Kind::label).toList();
        if (!labels.contains(word)) {
            throw unknown(word, "a collective", labels);
        }
        return kinds.get(labels.indexOf(word));
    }

    private static Predicate<Collective> condition(String name, String comparison, String number) {
        ToLongFunction<Collective> measure = switch (name) {
            case "bytes" -> Collective::blockBytes;
            case "bytes/pod" -> call -> call.blockBytes() / call.placement().pods();
            case "pods" -> call -> call.placement().pods();
            case "ranks" -> call -> call.placement().ranks();
            default -> throw unknown(name, "something to compare", List.of("bytes", "bytes/pod", "pods", "ranks"));
        };
        long limit = number(number);
        boolean less = comparison.contains("<");
        boolean equal = comparison.contains("=");
        boolean greater = comparison.contains(">");
        return call -> {
            long value = measure.applyAsLong(call);
            return value < limit ? less : value == limit ? equal : greater;
        };
    }

    private static IllegalArgumentException unknown(String word, String what, List<String> known) {
        return new IllegalArgumentException(
                "\"" + word + "\" is not " + what + "; use one of " + String.join(", ", known));
    }

    private static OptionalLong slice(String word) {
        long bytes = number(word.substring(SLICE.length()));
        if (bytes < Slicing.MIN_PIECE_BYTES
                || bytes > Slicing.MAX_PIECE_BYTES
                || bytes % Slicing.MIN_PIECE_BYTES != 0) {
            throw new IllegalArgumentException("the slice must be a multiple of 8 bytes, from 8 to 1Mi");
        }
        return OptionalLong.of(bytes);
    }

    private static long number(String word) {
        Matcher number = NUMBER.matcher(word);
        if (!number.matches()) {
            throw new IllegalArgumentException("\"" + word + "\" is not a number such as 12, 64Ki, 8Mi or 1Gi");
        }
        long value = Long.parseLong(number.group(1));
        int shift = 10 * List.of("", "Ki", "Mi", "Gi").indexOf(number.group(2));
        if (value > Long.MAX_VALUE >> shift) {
            throw new IllegalArgumentException(word + " is too large");
        }
        return value << shift;
    }
}
