package io.commjob.channel;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/**
 * A private copy of a record, whose naturally aligned, little-endian fields are named by their offsets. It is copied
 * whole because each access to a segment is about thirty calls deep, which is slow to interpret and slow to compile.
 */
public final class Fields {
    private final long[] words;

    public Fields(int bytes) {
        words = new long[bytes / Long.BYTES];
    }

    public void clear() {
        Arrays.fill(words, 0);
    }

    public Fields copyFrom(Fields other) {
        System.arraycopy(other.words, 0, words, 0, words.length);
        return this;
    }

    /** Reads the record from memory. */
    public void load(MemorySegment memory, long at) {
        MemorySegment.copy(memory, JAVA_LONG, at, words, 0, words.length);
    }

    /** Writes the record to memory, except the bytes before {@code first}. */
    public void store(MemorySegment memory, long at, int first) {
        MemorySegment.copy(words, first >> 3, memory, JAVA_LONG, at + first, words.length - (first >> 3));
    }

    public long getLong(int at) {
        return words[at >> 3];
    }

    public int getInt(int at) {
        return (int) (words[at >> 3] >>> ((at & 7) << 3));
    }

    /** Unsigned. */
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
