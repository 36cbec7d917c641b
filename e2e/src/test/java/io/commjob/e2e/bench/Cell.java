package io.commjob.e2e.bench;

/** One collective at one size. */
record Cell(String collective, long bytes) {
    static final long KIB = 1 << 10;
    static final long MIB = 1 << 20;

    /** Training is judged by the mean of its first steps, with no warm-up, since a short job is made of those. */
    boolean isTraining() {
        return collective.equals("ddp");
    }

    String size() {
        if (bytes % MIB == 0) {
            return bytes / MIB + " MiB";
        }
        return bytes % KIB == 0 ? bytes / KIB + " KiB" : bytes + " B";
    }
}
