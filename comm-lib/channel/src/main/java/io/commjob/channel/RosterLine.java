package io.commjob.channel;

/** One pod in the roster file: a line of tab-separated fields in this order. Readers ignore any further fields. */
public record RosterLine(int firstRank, int ranks, String pod, String role, String node, String host) {
    public static RosterLine parse(String line) {
        String[] fields = line.split("\t", -1);
        return new RosterLine(
                Integer.parseInt(fields[0]), Integer.parseInt(fields[1]), fields[2], fields[3], fields[4], fields[5]);
    }

    public String format() {
        return firstRank + "\t" + ranks + "\t" + field(pod) + "\t" + field(role) + "\t" + field(node) + "\t"
                + field(host);
    }

    public boolean contains(int rank) {
        return rank >= firstRank && rank < firstRank + ranks;
    }

    private static String field(String text) {
        return text.replaceAll("\\p{Cntrl}", "?");
    }
}
