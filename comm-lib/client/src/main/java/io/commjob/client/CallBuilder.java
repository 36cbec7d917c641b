package io.commjob.client;

import io.commjob.channel.Submission;
import io.commjob.client.CommJobException.Reason;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Turns a communicator's arguments into calls. It checks only what the sidecar cannot see. */
final class CallBuilder {
    private final Connection connection;
    private final int ranks;
    final int handle;
    volatile long timeoutMs;
    volatile boolean closed;

    CallBuilder(Connection connection, int handle, int ranks, long timeoutMs) {
        this.connection = connection;
        this.handle = handle;
        this.ranks = ranks;
        this.timeoutMs = timeoutMs;
    }

    Call collective(int kind, @Nullable Buffer input, @Nullable Buffer output, Op op, int root) {
        int operator = op.code;
        Call call = begin(Submission.COLLECTIVE, input, output);
        call.kind = kind;
        call.operator = operator;
        call.peer = root;
        if (input != null && output != null && input.overlaps(output)) {
            call.flags = Submission.FLAG_OVERLAP;
            call.value = input.segment().address() - output.segment().address();
        }
        return call;
    }

    Call variable(
            int kind,
            @Nullable Buffer input,
            @Nullable Blocks inputBlocks,
            @Nullable Buffer output,
            @Nullable Blocks outputBlocks,
            Op op,
            int root) {
        checkRanks(inputBlocks);
        checkRanks(outputBlocks);
        Call call = collective(kind, input, output, op, root);
        if (inputBlocks != null) {
            call.flags |= Submission.FLAG_INPUT_TABLE;
            call.attached = MemorySegment.ofArray(inputBlocks.table);
        }
        if (outputBlocks != null) {
            call.flags |= Submission.FLAG_OUTPUT_TABLE;
            call.alsoAttached = MemorySegment.ofArray(outputBlocks.table);
            call.outputHasGaps = !outputBlocks.packed;
        }
        return call;
    }

    Call message(short type, @Nullable Buffer input, @Nullable Buffer output, int peer, int tag) {
        Call call = begin(type, input, output);
        call.peer = peer;
        call.tag = tag;
        return call;
    }

    /** A call on the region or attachment with this number. */
    Call naming(short type, long number) {
        Call call = begin(type, null, null);
        call.value = number;
        return call;
    }

    /** A put or get of a whole buffer. */
    Call transfer(short type, long attachment, Buffer buffer, long offset) {
        Call call = transfer(type, attachment, buffer);
        call.attachPiece(offset, buffer.count());
        return call;
    }

    Call transfer(short type, long attachment, Buffer buffer, Batch batch) {
        Call call = transfer(type, attachment, buffer);
        call.attached = batch.table;
        call.outputHasGaps = true;
        if (batch.tag >= 0) {
            call.flags = Submission.FLAG_NOTIFY;
            call.tag = batch.tag;
        }
        return call;
    }

    /** Whether calls can still be made. */
    boolean isOpen() {
        return !closed && connection.isOpen();
    }

    private Call transfer(short type, long attachment, Buffer buffer) {
        Call call = type == Submission.PUT ? begin(type, buffer, null) : begin(type, null, buffer);
        call.value = attachment;
        return call;
    }

    private Call begin(short type, @Nullable Buffer input, @Nullable Buffer output) {
        connection.checkOpen();
        if (closed) {
            throw new CommJobException(Reason.CLOSED, "The communicator has been closed.");
        }
        if (input != null && output != null && input.type() != output.type()) {
            throw CommJobException.invalid(
                    "The input holds " + input.type() + " but the output " + output.type() + ".");
        }
        if (output != null && output.segment().isReadOnly()) {
            throw CommJobException.invalid("The output buffer " + output + " is read-only.");
        }
        Call call = connection.begin(type);
        try {
            call.input.bind(input, connection);
            call.output.bind(output, connection);
        } catch (CommJobException e) {
            connection.end(call);
            throw e;
        }
        Buffer typed = input != null ? input : output;
        call.element = typed == null ? 0 : typed.type().code;
        call.communicator = handle;
        call.timeoutMs = timeoutMs;
        return call;
    }

    private void checkRanks(@Nullable Blocks blocks) {
        if (blocks != null && blocks.ranks() != ranks) {
            throw CommJobException.invalid(
                    "There are " + blocks.ranks() + " blocks, but the communicator has " + ranks + " ranks.");
        }
    }
}
