package io.commjob.channel;

import java.lang.foreign.MemorySegment;

/** The producing end of a ring, for one thread at a time. */
public final class RingWriter {
    private final MemorySegment file;
    private final Ring ring;
    private long written;
    private long consumed;

    public RingWriter(MemorySegment file, Ring ring) {
        this.file = file;
        this.ring = ring;
    }

    public boolean hasRoom(int records) {
        if (written + records - consumed > ring.slots()) {
            consumed = SessionLayout.readLong(file, ring.consumedAt());
        }
        return written + records - consumed <= ring.slots();
    }

    /** Call {@link #hasRoom} first. */
    public void publish(short type, Fields record) {
        record.store(file, ring.slotAt(written), Slot.FIELDS_AT);
        stamp(type, 0);
    }

    /** Publishes the fragment of the data that starts at an offset, and returns the next offset. */
    public long publishFragment(MemorySegment data, long offset) {
        long bytes = Math.min(Slot.MAX_FRAGMENT_BYTES, data.byteSize() - offset);
        MemorySegment.copy(data, offset, file, ring.slotAt(written) + Slot.FRAGMENT_AT, bytes);
        stamp(Slot.FRAGMENT, bytes);
        return offset + bytes;
    }

    /** Writes the slot's first word, which makes it visible. */
    void stamp(short type, long fragmentBytes) {
        long at = ring.slotAt(written);
        long word = Integer.toUnsignedLong((int) ++written)
                | Short.toUnsignedLong(type) << (Byte.SIZE * Slot.TYPE_AT)
                | fragmentBytes << (Byte.SIZE * Slot.FRAGMENT_BYTES_AT);
        SessionLayout.publishLong(file, at, word);
    }
}
