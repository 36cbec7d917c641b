package io.commjob.channel;

import java.util.Arrays;

/**
 * Hands out ranges of a span in multiples of a cache line, the lowest first, so that memory in use stays warm. It
 * keeps its books outside the span, and allocates nothing once they have grown.
 */
public final class RangeAllocator {
    /** What {@link #allocate} returns when no free range is large enough. */
    public static final long NO_ROOM = -1;

    private static final int ALIGNMENT = 64;

    private final long capacity;
    private long[] starts = new long[8];
    private long[] ends = new long[8];
    private int holes = 1;
    private long used;

    public RangeAllocator(long start, long bytes) {
        capacity = alignedSize(bytes);
        starts[0] = start;
        ends[0] = start + capacity;
    }

    /** What a range of this size takes up. */
    public static long alignedSize(long bytes) {
        return Math.max(ALIGNMENT, (bytes + ALIGNMENT - 1) & -ALIGNMENT);
    }

    public long allocate(long bytes) {
        if (bytes > capacity) {
            return NO_ROOM;
        }
        long size = alignedSize(bytes);
        for (int i = 0; i < holes; i++) {
            long start = starts[i];
            if (ends[i] - start >= size) {
                starts[i] += size;
                if (starts[i] == ends[i]) {
                    remove(i);
                }
                used += size;
                return start;
            }
        }
        return NO_ROOM;
    }

    /** Takes a range back, given the size that was asked for. */
    public void free(long start, long bytes) {
        long end = start + alignedSize(bytes);
        int next = -Arrays.binarySearch(starts, 0, holes, start) - 1;
        if (next < 0 || (next > 0 && ends[next - 1] > start) || (next < holes && starts[next] < end)) {
            throw new IllegalStateException("The range at " + start + " is free already.");
        }
        used -= end - start;
        boolean joinsPrevious = next > 0 && ends[next - 1] == start;
        boolean joinsNext = next < holes && starts[next] == end;
        if (joinsPrevious && joinsNext) {
            ends[next - 1] = ends[next];
            remove(next);
        } else if (joinsPrevious) {
            ends[next - 1] = end;
        } else if (joinsNext) {
            starts[next] = start;
        } else {
            insert(next, start, end);
        }
    }

    public long usedBytes() {
        return used;
    }

    public long largestFreeBytes() {
        long largest = 0;
        for (int i = 0; i < holes; i++) {
            largest = Math.max(largest, ends[i] - starts[i]);
        }
        return largest;
    }

    private void insert(int index, long start, long end) {
        if (holes == starts.length) {
            starts = Arrays.copyOf(starts, holes * 2);
            ends = Arrays.copyOf(ends, holes * 2);
        }
        System.arraycopy(starts, index, starts, index + 1, holes - index);
        System.arraycopy(ends, index, ends, index + 1, holes - index);
        starts[index] = start;
        ends[index] = end;
        holes++;
    }

    private void remove(int index) {
        holes--;
        System.arraycopy(starts, index + 1, starts, index, holes - index);
        System.arraycopy(ends, index + 1, ends, index, holes - index);
    }
}
