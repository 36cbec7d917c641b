package io.commjob.sidecar.exchange;

import java.util.BitSet;
import java.util.StringJoiner;

/** A set of ranks as text, such as {@code 0-3,8}. Equal sets have equal text. */
public final class RankSet {
    private RankSet() {}

    public static String range(int first, int count) {
        return count == 1 ? String.valueOf(first) : first + "-" + (first + count - 1);
    }

    public static String format(BitSet ranks) {
        StringJoiner text = new StringJoiner(",");
        for (int first = ranks.nextSetBit(0); first >= 0; first = ranks.nextSetBit(ranks.nextClearBit(first))) {
            text.add(range(first, ranks.nextClearBit(first) - first));
        }
        return text.toString();
    }

    /** Throws {@link IllegalArgumentException} unless the text names ranks of the world. */
    public static BitSet parse(String text, int worldSize) {
        BitSet ranks = new BitSet();
        for (String range : text.split(",", -1)) {
            int dash = range.indexOf('-');
            int first = Integer.parseInt(dash < 0 ? range : range.substring(0, dash));
            int last = Integer.parseInt(range.substring(dash + 1));
            if (first > last || last >= worldSize) {
                throw new IllegalArgumentException("a world of " + worldSize + " has no rank " + range);
            }
            ranks.set(first, last + 1);
        }
        return ranks;
    }
}
