package io.commjob.e2e.bench;

/** One collective at one size. */
record Cell(String collective, long bytes) {
    static final long KIB = 1 << 10;
    static final long MIB = 1 << 20;

    String size() {
        if (bytes % MIB == 0) {
            return bytes / MIB + " MiB";
        }
        return bytes % KIB == 0 ? bytes / KIB + " KiB" : bytes + " B";
    }
}
