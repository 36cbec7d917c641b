package io.commjob.collectives.algorithm;

/**
 * One way to carry out a collective. It cuts the call into slices, each with a schedule of its own over a bounded part
 * of the buffers. Several slices run at once, and every pod starts them in order, so they touch disjoint bytes.
 *
 * <p>Slices and the order of reductions depend only on what all ranks agree on, never on the kind of buffer, so that
 * results are the same bits every time. No pod may finish before it has heard from every other, at least through
 * others: each message carries its sender's call, so success anywhere proves that all ranks made the same one.
 *
 * <p>Implementations hold no state of a call, and allocate nothing.
 */
public interface Algorithm {
    /** How many slices this pod runs; at least one. */
    long slices(Collective call);

    /** Writes this pod's part of one slice into an empty schedule. */
    void plan(Collective call, long slice, Schedule schedule);

    /** Whether the group is small enough for this algorithm's slices to keep to their bounds; the same at all pods. */
    default boolean fits(Collective call) {
        return true;
    }
}
