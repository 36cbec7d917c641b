package io.commjob.channel;

/**
 * The file through which the ranks of a communicator finish small collectives without the sidecar. Only a communicator
 * whose ranks are all in one pod has one. Since channel version 2.
 *
 * <pre>
 *    0 | arrivals, 64 bits                                     all ranks |
 *  128 | closed, 32 bits                                         sidecar |
 *  256 | for each rank: calls finished here, 64 bits                     |
 *      |                mailbox for even rounds: signature | input       |
 *      |                mailbox for odd rounds:  signature | input       |
 * </pre>
 *
 * A rank with no collective pending at the sidecar puts its call into its mailbox, and adds 1 to the arrivals. The round
 * is complete when they reach the next multiple of the number of ranks. Each rank then compares the signatures, and
 * computes its own output from the inputs. No rank can be two rounds ahead, so two mailboxes are enough.
 *
 * <p>A rank that stops polling, or sees the file closed, withdraws: it takes 1 from the arrivals, unless the round is
 * complete by then. It submits the call to the sidecar, and so do the others, since the round cannot complete without
 * it. Signatures that differ have the same effect. So every long wait and every error is the sidecar's to handle.
 */
public final class MailboxLayout {
    public static final int ARRIVALS_AT = 0;

    /** Nonzero while the sidecar has a collective of the communicator, and for good once it has failed. */
    public static final int CLOSED_AT = 128;

    public static final int RANKS_AT = 256;
    public static final int RANK_HEADER_BYTES = 128;
    public static final int FINISHED_AT = 0;

    /** A mailbox has this many bytes beside its capacity. */
    public static final int MAILBOX_HEADER_BYTES = 128;

    /** The kind, element type and operator have 8 bits each, the root 16, and the bytes of a block the rest. */
    public static final int SIGNATURE_AT = 0;

    public static final int ELEMENT_SHIFT = 8;
    public static final int OPERATOR_SHIFT = 16;
    public static final int ROOT_SHIFT = 24;
    public static final int BLOCK_BYTES_SHIFT = 40;

    /** The smallest inputs share a cache line with their signature. */
    public static final int INPUT_AT = 32;

    /** Above this, an input in the arena is left to the sidecar, which needs no copy of it. */
    public static final int MAX_ARENA_BYTES = 8 << 10;

    /** Above this, a reduction for which a client has no vector loop is left to the sidecar. */
    public static final int MAX_SCALAR_BYTES = 1 << 10;

    /**
     * Once three quarters of the ranks have arrived, the others are probably on other cores, and a yield would only run a rank that waits
     * too. So a rank spins for this long before it yields.
     */
    public static final int SPIN_NS = 3000;

    /** After spinning in vain, as it does if it shares its core with a late rank, it yields at once for this many rounds. */
    public static final int ROUNDS_WITHOUT_SPIN = 32;

    /** A rank that has seen no heartbeat for this long calls the sidecar, and so notices if it is gone. */
    public static final int MAX_SILENCE_NS = 1_000_000_000;

    private MailboxLayout() {}

    /** With the number of ranks, it gives the size of the file. */
    public static long rankAt(int rank, int capacity) {
        return RANKS_AT + rank * (RANK_HEADER_BYTES + 2L * (MAILBOX_HEADER_BYTES + capacity));
    }

    public static long mailboxAt(int rank, int capacity, long round) {
        return rankAt(rank, capacity) + RANK_HEADER_BYTES + (round & 1) * (MAILBOX_HEADER_BYTES + capacity);
    }
}
