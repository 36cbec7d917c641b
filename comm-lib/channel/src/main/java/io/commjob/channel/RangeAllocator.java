package io.commjob.channel;

import java.util.Arrays;

/**
 * A first-fit allocator in multiples of a cache line. It prefers low addresses, so that memory in use stays cached. Its
 * free list is on the Java heap, and it creates no garbage once that has grown.
 */
public final class RangeAllocator {
    /** What {@link #allocate} returns when no free range is large enough. */
    public static final long NO_ROOM = -1;

    private static final int ALIGNMENT = 64;

    private final long capacity;
    private long[] starts = new long[8];
    private long[] ends = new long[8];
    private int freeRanges = 1;
    private long used;

    public RangeAllocator(long start, long bytes) {
        capacity = alignedSize(bytes);
        starts[0] = start;
        ends[0] = start + capacity;
    }

    /** The space that a range of this size uses. */
    public static long alignedSize(long bytes) {
        return Math.max(ALIGNMENT, (bytes + ALIGNMENT - 1) & -ALIGNMENT);
    }

    public long allocate(long bytes) {
        if (bytes > capacity) {
            return NO_ROOM;
        }
        long size = alignedSize(bytes);
        for (int i = 0; i < freeRanges; i++) {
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

    /** Frees a range, given the size that was passed to {@link #allocate}. */
    public void free(long start, long bytes) {
        long end = start + alignedSize(bytes);
        int next = -Arrays.binarySearch(starts, 0, freeRanges, start) - 1;
        if (next < 0 || (next > 0 && ends[next - 1] > start) || (next < freeRanges && starts[next] < end)) {
            throw new IllegalStateException("The range at " + start + " is free already.");
        }
        used -= end - start;
        boolean joinsPrevious = next > 0 && ends[next - 1] == start;
        boolean joinsNext = next < freeRanges && starts[next] == end;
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
        for (int i = 0; i < freeRanges; i++) {
            largest = Math.max(largest, ends[i] - starts[i]);
        }
        return largest;
    }

    private void insert(int index, long start, long end) {
        if (freeRanges == starts.length) {
            starts = Arrays.copyOf(starts, freeRanges * 2);
            ends = Arrays.copyOf(ends, freeRanges * 2);
        }
        System.arraycopy(starts, index, starts, index + 1, freeRanges - index);
        System.arraycopy(ends, index, ends, index + 1, freeRanges - index);
        starts[index] = start;
        ends[index] = end;
        freeRanges++;
    }

    private void remove(int index) {
        freeRanges--;
        System.arraycopy(starts, index + 1, starts, index, freeRanges - index);
        System.arraycopy(ends, index + 1, ends, index, freeRanges - index);
    }
}
