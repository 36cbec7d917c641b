package io.commjob.engine.collective;

import io.commjob.engine.base.Refusal;
import io.commjob.engine.base.Signature;
import io.commjob.engine.call.Operand;
import io.commjob.engine.channel.Descriptor;
import java.util.Comparator;
import java.util.stream.IntStream;

/** Reads and checks the table of a variable-count call: for each rank its block's bytes, then its offset. */
final class BlockTable {
    static final int BYTES_PER_RANK = 2 * Long.BYTES;

    private BlockTable() {}

    /** Gives the buffer the table that starts at byte {@code at} of the descriptor's payload. */
    static long[] read(Descriptor source, int at, Operand buffer, int ranks, int elementBytes) throws Refusal {
        long[] table = buffer.allocateTable(2 * ranks);
        long capacity = buffer.bytes / elementBytes;
        for (int rank = 0; rank < ranks; rank++) {
            long count = source.payloadLong(at / Long.BYTES + 2 * rank);
            long offset = source.payloadLong(at / Long.BYTES + 2 * rank + 1);
            if (count < 0 || offset < 0 || (count > 0 && offset > capacity - count)) {
                throw Refusal.invalid("Block " + rank + ", of " + count + " elements at offset " + offset
                        + ", lies outside the " + buffer.name() + " of " + capacity + " elements.");
            }
            table[2 * rank] = count * elementBytes;
            table[2 * rank + 1] = count == 0 ? 0 : offset * elementBytes;
        }
        return table;
    }

    /** Checks that no two blocks overlap, and returns where the last one ends. */
    static long checkDisjoint(long[] table, int ranks) throws Refusal {
        long end = 0;
        for (int rank = 0; rank < ranks; rank++) {
            if (table[2 * rank] > 0) {
                if (table[2 * rank + 1] < end) {
                    return checkUnordered(table, ranks);
                }
                end = table[2 * rank + 1] + table[2 * rank];
            }
        }
        return end;
    }

    /** Puts the largest count and a hash of all counts into a signature, so that ranks can compare them. */
    static void hashCounts(long[] table, int ranks, Signature signature) {
        long hash = 0;
        for (int rank = 0; rank < ranks; rank++) {
            signature.blockBytes = Math.max(signature.blockBytes, table[2 * rank]);
            hash = (hash ^ table[2 * rank] ^ (hash >>> 29)) * 0x9E3779B97F4A7C15L + 1;
        }
        signature.detail = hash;
    }

    private static long checkUnordered(long[] table, int ranks) throws Refusal {
        long end = 0;
        int previous = 0;
        for (int rank : IntStream.range(0, ranks)
                .filter(block -> table[2 * block] > 0)
                .boxed()
                .sorted(Comparator.comparingLong(block -> table[2 * block + 1]))
                .toList()) {
            if (table[2 * rank + 1] < end) {
                throw Refusal.invalid("Blocks " + previous + " and " + rank + " overlap in memory that is written.");
            }
            end = table[2 * rank + 1] + table[2 * rank];
            previous = rank;
        }
        return end;
    }
}
