package io.commjob.client;

/** The position of each rank's block in the buffer of a variable-count collective. Units are elements. */
public final class Blocks {
    /** A count and an offset for each rank, in the channel's format. */
    final long[] table;

    final boolean packed;

    private Blocks(long[] table, boolean packed) {
        this.table = table;
        this.packed = packed;
    }

    /** Blocks that follow one another from the start of the buffer. */
    public static Blocks of(long... counts) {
        long[] offsets = new long[counts.length];
        for (int rank = 1; rank < counts.length; rank++) {
            offsets[rank] = offsets[rank - 1] + counts[rank - 1];
        }
        return of(counts, offsets);
    }

    /** Blocks anywhere in the buffer. An output's blocks must not overlap, and the gaps between them are unchanged. */
    public static Blocks of(long[] counts, long[] offsets) {
        if (counts.length != offsets.length) {
            throw CommJobException.invalid(
                    "There are " + counts.length + " counts but " + offsets.length + " offsets.");
        }
        long[] table = new long[2 * counts.length];
        boolean packed = true;
        long end = 0;
        for (int rank = 0; rank < counts.length; rank++) {
            if (counts[rank] < 0 || offsets[rank] < 0) {
                throw CommJobException.invalid("The block of rank " + rank + " has count " + counts[rank]
                        + " and offset " + offsets[rank] + "; neither may be negative.");
            }
            table[2 * rank] = counts[rank];
            table[2 * rank + 1] = offsets[rank];
            packed &= offsets[rank] == end;
            end += counts[rank];
        }
        return new Blocks(table, packed);
    }

    public long count(int rank) {
        return table[2 * rank];
    }

    public long offset(int rank) {
        return table[2 * rank + 1];
    }

    int ranks() {
        return table.length / 2;
    }
}
