package io.commjob.channel;

import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.lang.foreign.MemorySegment;

/** The producing end of a ring, for one thread at a time. */
public final class RingWriter {
    private final MemorySegment file;
    private final int start;
    private final int slots;
    private final int takenAt;
    private long written;
    private long taken;

    private RingWriter(MemorySegment file, int start, int slots, int takenAt) {
        this.file = file;
        this.start = start;
        this.slots = slots;
        this.takenAt = takenAt;
    }

    public static RingWriter submissions(MemorySegment file) {
        return new RingWriter(
                file, SessionLayout.SUBMISSIONS_AT, SessionLayout.SUBMISSION_SLOTS, SessionLayout.SUBMISSIONS_TAKEN_AT);
    }

    public static RingWriter replies(MemorySegment file) {
        return new RingWriter(
                file, SessionLayout.REPLIES_AT, SessionLayout.REPLY_SLOTS, SessionLayout.REPLIES_TAKEN_AT);
    }

    public boolean hasRoom(int records) {
        if (written + records - taken > slots) {
            taken = SessionLayout.readLong(file, takenAt);
        }
        return written + records - taken <= slots;
    }

    /** Where the next record goes, given room for it. */
    public long next() {
        return start + (written & (slots - 1)) * Slot.BYTES;
    }

    public void publish(short type) {
        long at = next();
        file.set(JAVA_SHORT, at + Slot.TYPE_AT, type);
        SessionLayout.publishInt(file, at + Slot.STAMP_AT, (int) ++written);
    }

    /** Publishes the fragment of the data that starts at an offset, and returns the next offset. */
    public long publishFragment(MemorySegment data, long offset) {
        long at = next();
        long bytes = Math.min(Slot.MAX_FRAGMENT_BYTES, data.byteSize() - offset);
        file.set(JAVA_SHORT, at + Slot.FRAGMENT_BYTES_AT, (short) bytes);
        MemorySegment.copy(data, offset, file, at + Slot.FRAGMENT_AT, bytes);
        publish(Slot.FRAGMENT);
        return offset + bytes;
    }
}
