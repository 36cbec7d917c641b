package io.commjob.channel;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;

/**
 * A private copy of a record, whose naturally aligned, little-endian fields are named by their offsets. A record moves
 * in one copy because each access to a segment is some thirty calls deep: slow until compiled, and slow to compile.
 */
public final class Fields {
    private final long[] words;

    public Fields(int bytes) {
        words = new long[bytes / Long.BYTES];
    }

    /** Copies the record at a place in memory. */
    public void load(MemorySegment memory, long at) {
        MemorySegment.copy(memory, JAVA_LONG, at, words, 0, words.length);
    }

    /** Copies the record to a place in memory, from its byte {@code first} on. */
    public void store(MemorySegment memory, long at, int first) {
        MemorySegment.copy(words, first >> 3, memory, JAVA_LONG, at + first, words.length - (first >> 3));
    }

    public long getLong(int at) {
        return words[at >> 3];
    }

    public int getInt(int at) {
        return (int) (words[at >> 3] >>> ((at & 7) << 3));
    }

    /** Without a sign. */
    public int getByte(int at) {
        return getInt(at) & 0xFF;
    }

    public void setLong(int at, long value) {
        words[at >> 3] = value;
    }

    public void setInt(int at, int value) {
        setBits(at, 0xFFFF_FFFFL, value);
    }

    public void setByte(int at, int value) {
        setBits(at, 0xFF, value);
    }

    private void setBits(int at, long mask, long value) {
        int shift = (at & 7) << 3;
        words[at >> 3] = (words[at >> 3] & ~(mask << shift)) | ((value & mask) << shift);
    }
}
