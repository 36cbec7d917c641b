package io.commjob.control.support;

import java.time.Duration;
import java.util.List;
import java.util.StringJoiner;

/** Phrases that several messages share. */
public final class MessageFormat {
    private static final int MAX_LISTED = 5;

    private MessageFormat() {}

    /** Such as "pod train-worker-2 (node n3, ranks 4-7)". */
    public static String pod(String name, String node, int firstRank, int ranks) {
        String range = ranks == 1 ? "rank " + firstRank : "ranks " + firstRank + "-" + (firstRank + ranks - 1);
        return "pod " + name + " (node " + node + (ranks == 0 ? "" : ", " + range) + ")";
    }

    /** Such as "rank 5 (pod train-worker-2, node n3)". */
    public static String rank(int rank, String pod, String node) {
        return "rank " + rank + " (pod " + pod + ", node " + node + ")";
    }

    /** Such as "1, 2 and 3" or "1, 2, 3, 4, 5 and 20 more". */
    public static String list(List<?> items) {
        List<String> words =
                items.stream().limit(MAX_LISTED + 1).map(String::valueOf).toList();
        if (words.size() == 1) {
            return words.getFirst();
        }
        String last = items.size() > words.size() ? (items.size() - MAX_LISTED) + " more" : words.getLast();
        return String.join(", ", words.subList(0, words.size() - 1)) + " and " + last;
    }

    /** Such as "60 s" or "400 ms". */
    public static String time(Duration time) {
        return time.toSeconds() > 0 ? time.toSeconds() + " s" : time.toMillis() + " ms";
    }

    /** Such as "0,4,2-3". */
    public static String ranges(List<Integer> numbers) {
        StringJoiner text = new StringJoiner(",");
        int start = 0;
        for (int end = 1; end <= numbers.size(); end++) {
            if (end == numbers.size() || numbers.get(end) != numbers.get(end - 1) + 1) {
                text.add(numbers.get(start) + (end - start == 1 ? "" : "-" + numbers.get(end - 1)));
                start = end;
            }
        }
        return text.toString();
    }
}
