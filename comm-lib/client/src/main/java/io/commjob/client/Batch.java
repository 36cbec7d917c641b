package io.commjob.client;

import io.commjob.channel.Limits;
import java.lang.foreign.MemorySegment;

/** The pieces of one put or get, in elements. It is immutable, so it can be reused. */
public final class Batch {
    /** For each piece its offset in the buffer, its offset in the region and its count, in the channel's format. */
    final MemorySegment table;

    /** The notification's tag, or -1 for no notification. */
    final int tag;

    private Batch(MemorySegment table, int tag) {
        this.table = table;
        this.tag = tag;
    }

    /** One piece. */
    public static Batch of(long bufferOffset, long regionOffset, long count) {
        return new Batch(MemorySegment.ofArray(new long[] {bufferOffset, regionOffset, count}), -1);
    }

    /** At most 2,048 pieces. Where two write the same elements, either value may remain. */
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
     * The same pieces, with a notification: once they and all earlier transfers of that attachment are complete,
     * the region's owner is sent an empty message with this tag. It receives or probes for it as for any message.
     */
    public Batch notifying(int messageTag) {
        if (messageTag < 0) {
            throw CommJobException.invalid("A tag cannot be " + messageTag + ".");
        }
        return new Batch(table, messageTag);
    }
}
