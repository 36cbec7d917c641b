package io.commjob.engine.base;

/** The time at the start of the event loop's current turn, so that a turn reads the system clock only once. */
public final class LoopClock {
    private long nowNs = System.nanoTime();

    public void update() {
        nowNs = System.nanoTime();
    }

    public long nowNs() {
        return nowNs;
    }

    public long elapsedNs(long sinceNs) {
        return nowNs - sinceNs;
    }

    /** Such as "0.3 s" or "60 s". */
    public static String seconds(long nanos) {
        long tenths = (nanos + 50_000_000) / 100_000_000;
        return (tenths >= 100 || tenths % 10 == 0 ? String.valueOf(tenths / 10) : tenths / 10 + "." + tenths % 10)
                + " s";
    }
}
