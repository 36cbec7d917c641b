package io.commjob.collectives.kernel;

/**
 * The kernel for one type and operator, over native addresses of any alignment. The same operands in the same order
 * give the same bits on every machine, interpreted or compiled. To that end, it writes only canonical NaNs.
 */
public interface Reducer {
    /** Combines the first {@code count} sources, left to right and in one pass. The target may be one of them. */
    void reduce(long target, long[] sources, int count, long bytes);

    /** Divides each element in place; only for floating-point types. */
    void divide(long target, long bytes, int divisor);
}
