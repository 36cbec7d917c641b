package io.commjob.cli.bench;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** A repeating sequence of elements, so that filling a buffer is a copy and checking one is a comparison. */
final class DataPattern {
    /** A prime, so that a chunk written at the wrong offset is unlikely to match. */
    static final int PERIOD = 8191;

    private final MemorySegment period;
    private final int elementBytes;

    /** Takes the bits of {@link #PERIOD} elements. */
    DataPattern(long[] elements, int elementBytes) {
        this.elementBytes = elementBytes;
        period = Arena.ofAuto().allocate((long) PERIOD * elementBytes);
        for (long at = 0; at < period.byteSize(); at++) {
            period.set(JAVA_BYTE, at, (byte) (elements[(int) (at / elementBytes)] >>> (8 * (at % elementBytes))));
        }
    }

    /** Fills the target with the elements from {@code start} on. */
    void fill(MemorySegment target, long start) {
        long from = start % PERIOD * elementBytes;
        for (long at = 0; at < target.byteSize(); from = 0) {
            long bytes = Math.min(period.byteSize() - from, target.byteSize() - at);
            MemorySegment.copy(period, from, target, at, bytes);
            at += bytes;
        }
    }

    /** Counts the elements that differ from what {@link #fill} would write. */
    long countWrong(MemorySegment actual, long start) {
        long wrong = 0;
        for (long at = 0; at < actual.byteSize(); ) {
            long from = (start + at / elementBytes) % PERIOD * elementBytes;
            long bytes = Math.min(period.byteSize() - from, actual.byteSize() - at);
            long difference = MemorySegment.mismatch(period, from, from + bytes, actual, at, at + bytes);
            if (difference < 0) {
                at += bytes;
            } else {
                wrong++;
                at += (difference / elementBytes + 1) * elementBytes;
            }
        }
        return wrong;
    }
}
