package io.commjob.engine.call;

import io.commjob.channel.Errors;
import io.commjob.channel.Submission;
import io.commjob.engine.base.Refusal;
import io.commjob.engine.channel.ClientSession;
import io.commjob.engine.channel.Descriptor;
import io.commjob.engine.memory.Lease;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A call's input or output. In shared memory it pins its lease; otherwise the client streams it on request. */
public final class Operand {
    private static final long MAX_BYTES = 1L << 48;
    private static final int MAX_POOLED_TABLE_ENTRIES = 512;

    public long address;
    public long bytes;

    /** The blocks of a variable-count collective, or the pieces of a put or get. */
    public long @Nullable [] table;

    /** The size of each rank's block, if it has equal blocks for all ranks; otherwise 0. */
    public long stride;

    private final int descriptorOffset;
    private long[] tableStorage = new long[0];
    private long tableBytes;
    private @Nullable ClientSession session;
    private @Nullable Lease lease;
    private boolean quarantined;

    public Operand(int descriptorOffset) {
        this.descriptorOffset = descriptorOffset;
    }

    public void bind(Descriptor descriptor, ClientSession from) throws Refusal {
        long number = descriptor.operandField(descriptorOffset, Submission.OPERAND_LEASE_AT);
        long offset = descriptor.operandField(descriptorOffset, Submission.OPERAND_OFFSET_AT);
        long size = descriptor.operandField(descriptorOffset, Submission.OPERAND_BYTES_AT);
        if (size < 0 || size > MAX_BYTES) {
            throw Refusal.invalid("The " + name() + " cannot have " + size + " bytes.");
        }
        if (size > 0 && number != Submission.STREAM) {
            Lease found = number == Submission.BOUNCE ? from.bounce : from.rank.arena.find(number);
            if (found == null) {
                throw new Refusal(Errors.CLOSED, "The " + name() + " buffer has been closed, or is not of this rank.");
            }
            if (offset < 0 || offset > found.bytes - size) {
                throw Refusal.invalid("The " + name() + " of " + size + " bytes at offset " + offset
                        + " lies outside its allocation of " + found.bytes + " bytes.");
            }
            if (number != Submission.BOUNCE && found.isQuarantined()) {
                throw Refusal.invalid("The " + name() + " buffer was in a call that failed, and the network may still"
                        + " touch it: allocate another.");
            }
            found.pin();
            lease = found;
            address = found.address + offset;
        }
        session = from;
        bytes = size;
    }

    /** Gives a bound operand its table, which counts against the session's limit. */
    public long[] allocateTable(int entries) throws Refusal {
        if (!Objects.requireNonNull(session).reserveTableBytes((long) entries * Long.BYTES)) {
            throw new Refusal(
                    Errors.LIMIT, "The counts and offsets of this session's pending calls would exceed 16 MiB.");
        }
        tableBytes = (long) entries * Long.BYTES;
        tableStorage = tableStorage.length < entries ? new long[entries] : tableStorage;
        table = tableStorage;
        return tableStorage;
    }

    /** Uses the same memory as another operand, and pins it again. */
    void share(Operand other) {
        lease = other.lease;
        address = other.address;
        bytes = other.bytes;
        if (lease != null) {
            lease.pin();
        }
    }

    /** The size of a rank's block in a collective. A buffer of one block ignores the rank. */
    public long blockBytes(int rank) {
        return table != null ? table[2 * rank] : stride > 0 ? stride : bytes;
    }

    public long blockOffset(int rank) {
        return table != null ? table[2 * rank + 1] : rank * stride;
    }

    public String name() {
        return descriptorOffset == Submission.INPUT_AT ? "input" : "output";
    }

    /** Whether its owner has closed the buffer. */
    public boolean isFreed() {
        return lease != null && lease.hasEnded();
    }

    public boolean isStreamed() {
        return lease == null && bytes > 0;
    }

    void quarantine() {
        if (lease != null) {
            quarantined = true;
            lease.quarantine(true);
        }
    }

    public void clear() {
        if (lease != null) {
            if (quarantined) {
                lease.quarantine(false);
            }
            lease.unpin();
        }
        if (table != null) {
            Objects.requireNonNull(session).reserveTableBytes(-tableBytes);
            tableStorage = table.length > MAX_POOLED_TABLE_ENTRIES ? new long[0] : table;
        }
        lease = null;
        quarantined = false;
        address = 0;
        bytes = 0;
        stride = 0;
        table = null;
    }
}
