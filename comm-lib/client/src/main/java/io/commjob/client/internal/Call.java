package io.commjob.client.internal;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.commjob.channel.Fields;
import io.commjob.channel.Slot;
import io.commjob.channel.Submission;
import java.lang.foreign.MemorySegment;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One submission and its reply. Calls are pooled, so that a blocking call allocates nothing. */
public final class Call implements BooleanSupplier {
    /** The caller sets its fields, except those that {@link #finishDescriptor} writes. */
    public final Fields descriptor = new Fields(Slot.BYTES);

    public final Fields reply = new Fields(Slot.BYTES);
    public final Operand input = new Operand();
    public final Operand output = new Operand();
    public short type;
    public int flags;
    public boolean outputHasGaps;
    public MemorySegment payload = MemorySegment.NULL;
    public MemorySegment secondPayload = MemorySegment.NULL;
    public @Nullable ChannelException failure;

    final int number;
    volatile boolean pending;

    /** Set only for an async call. */
    @Nullable Consumer<Call> onComplete;

    private final MemorySegment piece = MemorySegment.ofArray(new long[Submission.PIECE_BYTES / Long.BYTES]);

    Call(int number) {
        this.number = number;
    }

    /** Whether a submitted call has completed. */
    @Override
    public boolean getAsBoolean() {
        return !pending;
    }

    /** Sets the payload of a put or get to one piece, at offset 0 of its buffer. */
    public void setSinglePiece(long regionOffset, long count) {
        piece.setAtIndex(JAVA_LONG, 1, regionOffset);
        piece.setAtIndex(JAVA_LONG, 2, count);
        payload = piece;
    }

    void finishDescriptor() {
        descriptor.setInt(Submission.REQUEST_AT, number);
        descriptor.setByte(Submission.FLAGS_AT, flags);
        input.write(descriptor, Submission.INPUT_AT);
        output.write(descriptor, Submission.OUTPUT_AT);
    }

    void clear() {
        descriptor.clear();
        reply.clear();
        flags = 0;
        outputHasGaps = false;
        payload = MemorySegment.NULL;
        secondPayload = MemorySegment.NULL;
        failure = null;
        onComplete = null;
    }
}
