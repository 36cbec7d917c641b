package io.commjob.channel;

import java.lang.foreign.MemorySegment;

/** The producing end of a ring, for one thread at a time. */
public final class RingWriter {
    private final MemorySegment file;
    private final int start;
    private final int slots;
    private final int consumedAt;
    private long written;
    private long consumed;

    private RingWriter(MemorySegment file, int start, int slots, int consumedAt) {
        this.file = file;
        this.start = start;
        this.slots = slots;
        this.consumedAt = consumedAt;
    }

    public static RingWriter submissions(MemorySegment file) {
        return new RingWriter(
                file,
                SessionLayout.SUBMISSIONS_AT,
                SessionLayout.SUBMISSION_SLOTS,
                SessionLayout.SUBMISSIONS_CONSUMED_AT);
    }

    public static RingWriter replies(MemorySegment file) {
        return new RingWriter(
                file, SessionLayout.REPLIES_AT, SessionLayout.REPLY_SLOTS, SessionLayout.REPLIES_CONSUMED_AT);
    }

    public boolean hasRoom(int records) {
        if (written + records - consumed > slots) {
            consumed = SessionLayout.readLong(file, consumedAt);
        }
        return written + records - consumed <= slots;
    }

    private long next() {
        return start + (written & (slots - 1)) * Slot.BYTES;
    }

    /** Needs room for a record. */
    public void publish(short type, Fields record) {
        record.store(file, next(), Slot.FIELDS_AT);
        stamp(type, 0);
    }

    /** Publishes the fragment of the data that starts at an offset, and returns the next offset. */
    public long publishFragment(MemorySegment data, long offset) {
        long bytes = Math.min(Slot.MAX_FRAGMENT_BYTES, data.byteSize() - offset);
        MemorySegment.copy(data, offset, file, next() + Slot.FRAGMENT_AT, bytes);
        stamp(Slot.FRAGMENT, bytes);
        return offset + bytes;
    }

    /** Writes the slot's first word, which makes it visible. */
    void stamp(short type, long fragmentBytes) {
        long at = next();
        long word = Integer.toUnsignedLong((int) ++written)
                | Short.toUnsignedLong(type) << (Byte.SIZE * Slot.TYPE_AT)
                | fragmentBytes << (Byte.SIZE * Slot.FRAGMENT_BYTES_AT);
        SessionLayout.publishLong(file, at, word);
    }
}
