package io.commjob.engine.memory;

/** A buffer in shared memory that calls may use. It is freed once its owner has ended it and no call pins it. */
public final class Lease {
    public final long address;
    public final long bytes;
    private final Runnable reclaim;
    private int pins;
    private int quarantines;
    private boolean ended;

    public Lease(long address, long bytes, Runnable reclaim) {
        this.address = address;
        this.bytes = bytes;
        this.reclaim = reclaim;
    }

    public void pin() {
        pins++;
    }

    public void unpin() {
        if (--pins == 0 && ended) {
            reclaim.run();
        }
    }

    public void end() {
        ended = true;
        if (pins == 0) {
            reclaim.run();
        }
    }

    public boolean hasEnded() {
        return ended;
    }

    /** Counts a failed call whose transfers may still touch this memory, or stops counting one. */
    public void quarantine(boolean on) {
        quarantines += on ? 1 : -1;
    }

    public boolean isQuarantined() {
        return quarantines > 0;
    }
}
