package io.commjob.client;

import io.commjob.channel.Limits;
import java.lang.foreign.MemorySegment;

/** The pieces of one put or get, in elements. It never changes, so it can be used again and again. */
public final class Batch {
    /** For each piece its offset in the buffer, its offset in the region and its count, as the channel takes them. */
    final MemorySegment table;

    /** Of the notification, or -1. */
    final int tag;

    private Batch(MemorySegment table, int tag) {
        this.table = table;
        this.tag = tag;
    }

    /** One piece. */
    public static Batch of(long bufferOffset, long regionOffset, long count) {
        return new Batch(MemorySegment.ofArray(new long[] {bufferOffset, regionOffset, count}), -1);
    }

    /** At most 2,048 pieces. Where those that are written overlap, either may win. */
    public static Batch of(long[] bufferOffsets, long[] regionOffsets, long[] counts) {
        if (bufferOffsets.length != counts.length || regionOffsets.length != counts.length) {
            throw CommJobException.invalid("There are " + bufferOffsets.length + " buffer offsets, "
                    + regionOffsets.length + " region offsets and " + counts.length + " counts.");
        }
        if (counts.length > Limits.MAX_PIECES) {
            throw CommJobException.invalid(
                    "A batch has at most " + Limits.MAX_PIECES + " pieces, not " + counts.length + ".");
        }
        long[] table = new long[3 * counts.length];
        for (int piece = 0; piece < counts.length; piece++) {
            table[3 * piece] = bufferOffsets[piece];
            table[3 * piece + 1] = regionOffsets[piece];
            table[3 * piece + 2] = counts[piece];
        }
        return new Batch(MemorySegment.ofArray(table), -1);
    }

    /**
     * The same pieces, with a notification: once they and all earlier transfers of that {@link RemoteRegion} have ended,
     * the region's owner is sent an empty message with this tag, to receive or probe for like any other.
     */
    public Batch notifying(int messageTag) {
        if (messageTag < 0) {
            throw CommJobException.invalid("A tag cannot be " + messageTag + ".");
        }
        return new Batch(table, messageTag);
    }
}
