package io.commjob.engine;

import io.commjob.channel.Errors;
import io.commjob.channel.Submission;
import io.commjob.engine.memory.Lease;
import org.jspecify.annotations.Nullable;

/** A call's input or output, checked against its lease and pinning it. Without a lease, the client streams it. */
final class Operand {
    private static final long MOST_BYTES = 1L << 48;

    long address;
    long bytes;

    /** For a buffer with a block for each rank in a variable-count call: each one's bytes, then its offset. For a put or get, its {@link Pieces}. */
    long @Nullable [] table;

    private @Nullable Lease lease;
    private boolean quarantined;

    void bind(Descriptor descriptor, int at, ClientSession session) throws Refusal {
        long number = descriptor.operandField(at, Submission.OPERAND_LEASE_AT);
        long offset = descriptor.operandField(at, Submission.OPERAND_OFFSET_AT);
        long size = descriptor.operandField(at, Submission.OPERAND_BYTES_AT);
        String name = at == Submission.INPUT_AT ? "input" : "output";
        if (size < 0 || size > MOST_BYTES) {
            throw Refusal.invalid("The " + name + " cannot have " + size + " bytes.");
        }
        if (size > 0 && number != Submission.STREAM) {
            Lease found = number == Submission.BOUNCE ? session.bounce : session.rank.arena.find(number);
            if (found == null) {
                throw new Refusal(Errors.CLOSED, "The " + name + " buffer has been closed, or is not of this rank.");
            }
            if (offset < 0 || offset > found.bytes() - size) {
                throw Refusal.invalid("The " + name + " of " + size + " bytes at offset " + offset
                        + " lies outside its allocation of " + found.bytes() + " bytes.");
            }
            if (number != Submission.BOUNCE && found.isQuarantined()) {
                throw Refusal.invalid("The " + name + " buffer was in a call that failed, and the network may still"
                        + " touch it: allocate another.");
            }
            found.pin();
            lease = found;
            address = found.address() + offset;
        }
        bytes = size;
    }

    /** Takes the same memory as another, with a pin of its own. */
    void share(Operand other) {
        lease = other.lease;
        address = other.address;
        bytes = other.bytes;
        if (lease != null) {
            lease.pin();
        }
    }

    /** Whether its owner has closed the buffer. */
    boolean isFreed() {
        return lease != null && lease.hasEnded();
    }

    boolean isStreamed() {
        return lease == null && bytes > 0;
    }

    void quarantine() {
        if (lease != null) {
            quarantined = true;
            lease.quarantine(true);
        }
    }

    void clear() {
        if (lease != null) {
            if (quarantined) {
                lease.quarantine(false);
            }
            lease.unpin();
        }
        lease = null;
        quarantined = false;
        address = 0;
        bytes = 0;
        table = null;
    }
}
