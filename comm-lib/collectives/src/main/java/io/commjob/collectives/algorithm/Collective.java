package io.commjob.collectives.algorithm;

import io.commjob.collectives.kernel.ElementType;
import io.commjob.collectives.kernel.Operator;

/**
 * One collective call as one pod sees it, once all its members (its ranks in the communicator) have made it.
 *
 * <p>A buffer holds either one block, or one block for each rank of the communicator:
 *
 * <pre>
 * kind                     input                     output
 * broadcast                one, at the root          one, everywhere else
 * reduce                   one                       one, at the root
 * allreduce, scan          one                       one
 * exscan                   one                       one, except at rank 0
 * gather(v)                one                       for each rank, at the root
 * scatter(v)               for each rank, at root    one
 * allgather(v)             one                       for each rank
 * reducescatter(v)         for each rank             one
 * alltoall(v)              for each rank             for each rank
 * </pre>
 */
public interface Collective {
    Kind kind();

    ElementType type();

    /** Meaningful only where the kind reduces. */
    Operator operator();

    /** A rank of the communicator; meaningful only where the kind has a root. */
    int root();

    /**
     * The size that all ranks agree on: one block, or for allgatherv and reducescatterv the largest block. It is 0 for
     * barrier, gatherv, scatterv and alltoallv.
     */
    long blockBytes();

    Placement placement();

    /** The local pod, in the placement's numbering. */
    int pod();

    /** The size of the member's input block for a rank. A buffer of one block ignores the rank. */
    long inputBytes(int member, int rank);

    /** Where that block starts in the member's input, in bytes. */
    long inputOffset(int member, int rank);

    /** The size of the member's output block from a rank. A buffer of one block ignores the rank. */
    long outputBytes(int member, int rank);

    /** Where that block starts in the member's output, in bytes. */
    long outputOffset(int member, int rank);

    /**
     * Whether the member's input and output may overlap, as with {@code MPI_IN_PLACE}. A buffer of one block is then
     * the other buffer, or the member's own block in it; in an all-to-all the two buffers are the same. Members may
     * differ in this, so it may change local steps but never the messages.
     */
    boolean inPlace(int member);

    /**
     * Whether the members of an allreduce reduce their inputs themselves, left to right. The first member's input then
     * holds the pod's contribution, and is in place.
     */
    default boolean combinesInputs() {
        return false;
    }
}
