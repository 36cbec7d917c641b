package io.commjob.collectives.algorithm;

/**
 * One way to carry out a collective. It cuts the call into slices, each with its own schedule over a bounded part of
 * the buffers. Every pod starts the slices in order and runs several at once, so they must not overlap.
 *
 * <p>The slices and the order of reductions may depend only on what all ranks agree on, never on the kind of buffer, so
 * that results are bit-identical. No pod may finish before it has heard from every other, directly or indirectly. Each
 * message carries its sender's arguments, so a call that succeeds on one rank matched on all.
 *
 * <p>Implementations are stateless, and allocate nothing.
 */
public interface Algorithm {
    /** How many slices this pod runs; at least one. */
    long slices(Collective call);

    /** Writes this pod's part of one slice into an empty schedule. */
    void plan(Collective call, long slice, Schedule schedule);

    /** Whether this algorithm can serve the communicator's size and placement. All pods must answer alike. */
    default boolean fits(Collective call) {
        return true;
    }
}
