package io.commjob.control.settings;

import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Asks pod 0 to pass its order on over the control connections, which is much faster than annotating every pod.
 *
 * @param replaced the indexes whose pods of the last attempt have been replaced, and must not join the next
 */
public record Relay(Order order, Set<Integer> replaced) {
    /** The annotation of pod 0 that holds {@link #text()}, and the file beside the order's that it is copied into. */
    public static final String ANNOTATION = "commjob.io/relay";

    public static final String FILE = "relay";

    /** With more replacements than this, the order is not relayed. */
    public static final int MAX_REPLACED = 512;

    private static final Pattern REPLACED = Pattern.compile(" replaced=(\\d{1,5})\\b");

    public String text() {
        return replaced.stream()
                .sorted()
                .map(index -> " replaced=" + index)
                .collect(Collectors.joining("", order.text(), ""));
    }

    public static Optional<Relay> parse(String text) {
        Set<Integer> replaced = REPLACED.matcher(text)
                .results()
                .map(match -> Integer.valueOf(match.group(1)))
                .collect(Collectors.toSet());
        return Order.parse(text).map(order -> new Relay(order, replaced));
    }
}
