package io.commjob.collectives.selection;

import io.commjob.collectives.algorithm.Kind;
import io.commjob.collectives.algorithm.Slicing;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.TreeSet;
import java.util.function.Function;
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
    record Rule(Kind kind, List<Condition> conditions, String algorithm, OptionalLong slice) {}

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
        List<Condition> conditions = new ArrayList<>();
        List<String> algorithms = new ArrayList<>();
        OptionalLong slice = OptionalLong.empty();
        for (String word : words.subList(1, words.size())) {
            Matcher condition = CONDITION.matcher(word);
            if (word.startsWith(SLICE)) {
                slice = slice(word);
            } else if (condition.matches()) {
                conditions.add(condition(measure(condition.group(1)), condition.group(2), number(condition.group(3))));
            } else {
                algorithms.add(word);
            }
        }
        for (Kind kind : kinds) {
            TreeSet<String> known = new TreeSet<>(Catalogue.of(kind).keySet());
            if (algorithms.size() != 1 || !known.contains(algorithms.getFirst())) {
                throw new IllegalArgumentException(
                        kind.label() + " needs exactly one of these algorithms: " + String.join(", ", known));
            }
            rules.add(new Rule(kind, conditions, algorithms.getFirst(), slice));
        }
    }

    private static Kind kind(String word) {
        return named(word, List.of(Kind.values()), Kind::label, "a collective");
    }

    private static Condition.Measure measure(String word) {
        return named(word, List.of(Condition.Measure.values()), measure -> measure.label, "something to compare");
    }

    private static <T> T named(String word, List<T> values, Function<T, String> label, String what) {
        List<String> labels = values.stream().map(label).toList();
        if (!labels.contains(word)) {
            throw new IllegalArgumentException(
                    "\"" + word + "\" is not " + what + "; use one of " + String.join(", ", labels));
        }
        return values.get(labels.indexOf(word));
    }

    private static Condition condition(Condition.Measure measure, String comparison, long value) {
        return switch (comparison) {
            case "<" -> new Condition(measure, 0, value - 1);
            case "<=" -> new Condition(measure, 0, value);
            case ">" -> new Condition(measure, value + 1, Long.MAX_VALUE);
            case ">=" -> new Condition(measure, value, Long.MAX_VALUE);
            default -> new Condition(measure, value, value);
        };
    }

    private static OptionalLong slice(String word) {
        long bytes = number(word.substring(SLICE.length()));
        if (bytes < Slicing.SMALLEST_PIECE || bytes > Slicing.LARGEST_PIECE || bytes % Slicing.SMALLEST_PIECE != 0) {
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
