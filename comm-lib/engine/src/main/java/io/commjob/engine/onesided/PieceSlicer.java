package io.commjob.engine.onesided;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.commjob.engine.link.Frame;
import io.commjob.engine.link.Links;
import io.commjob.engine.system.Native;
import java.lang.foreign.MemorySegment;

/**
 * The pieces of a put or get, cut into slices in the same way at both ends. A large piece travels from buffer to buffer;
 * small ones that follow each other are packed into one message.
 */
final class PieceSlicer {
    /** The table has three numbers for each piece: its offset in the buffer, its offset in the region, and its bytes. */
    static final int FIELDS = 3;

    private static final long SLICE_BYTES = 1 << 20;
    private static final long SMALL_BYTES = 32 << 10;
    private static final long PACKED_BYTES = 256 << 10;
    private static final int MAX_PACKED = 128;

    /** The current slice has the pieces from this one up to {@link #end}. */
    int first;

    int end;

    /** The bytes of its first piece that earlier slices have moved. */
    long skipped;

    long bytes;

    private long[] table = new long[FIELDS];
    private int count;
    private boolean pieceContinues;

    static void set(long[] table, int piece, long local, long remote, long bytes) {
        table[FIELDS * piece] = local;
        table[FIELDS * piece + 1] = remote;
        table[FIELDS * piece + 2] = bytes;
    }

    void load(long[] source, int pieces) {
        resize(pieces);
        System.arraycopy(source, 0, table, 0, FIELDS * pieces);
    }

    void load(Frame access) {
        resize(access.payloadBytes / (FIELDS * Long.BYTES));
        MemorySegment.copy(Native.MEMORY, JAVA_LONG, access.payload, table, 0, FIELDS * count);
    }

    void sendWith(Links links, int pod, Frame access) {
        links.send(pod, access, table, FIELDS * count);
    }

    /** Counts the slices, and goes back to before the first. */
    long slices() {
        long slices = 0;
        for (rewind(); pieceContinues || end < count; next()) {
            slices++;
        }
        rewind();
        return slices;
    }

    void next() {
        skipped = pieceContinues ? skipped + bytes : 0;
        first = pieceContinues ? first : end;
        end = first + 1;
        bytes = Math.min(SLICE_BYTES, length(first) - skipped);
        pieceContinues = skipped + bytes < length(first);
        while (length(first) < SMALL_BYTES
                && end < count
                && end - first < MAX_PACKED
                && length(end) < SMALL_BYTES
                && bytes + length(end) <= PACKED_BYTES) {
            bytes += length(end++);
        }
    }

    /** The offset of the part of a piece that is in the current slice. */
    long offset(int piece, boolean inRegion) {
        return table[FIELDS * piece + (inRegion ? 1 : 0)] + skipped;
    }

    long bytes(int piece) {
        return end - first == 1 ? bytes : length(piece);
    }

    private long length(int piece) {
        return table[FIELDS * piece + 2];
    }

    private void rewind() {
        end = 0;
        pieceContinues = false;
    }

    private void resize(int pieces) {
        count = pieces;
        if (table.length < FIELDS * pieces) {
            table = new long[FIELDS * pieces];
        }
    }
}
