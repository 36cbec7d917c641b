package io.commjob.client;

import io.commjob.channel.Fields;
import io.commjob.channel.Limits;
import io.commjob.channel.Reply;
import io.commjob.channel.Slot;
import io.commjob.channel.Submission;
import io.commjob.client.CommJobException.Reason;
import io.commjob.client.internal.Call;
import io.commjob.client.internal.ChannelException;
import io.commjob.client.internal.Connection;
import io.commjob.client.internal.Mailboxes;
import io.commjob.client.internal.Operand;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Builds and submits one communicator's calls. It checks only the arguments that the sidecar cannot check. */
final class CommunicatorCalls {
    private final Connection connection;
    private final int ranks;
    private final int handle;
    private @Nullable Mailboxes mailboxes;
    volatile long timeoutMs;
    volatile boolean closed;

    CommunicatorCalls(Connection connection, int handle, int ranks, long timeoutMs) {
        this.connection = connection;
        this.handle = handle;
        this.ranks = ranks;
        this.timeoutMs = timeoutMs;
    }

    /** Creates a communicator whose parent is this one. */
    CommunicatorCalls create(Group group, String tag, int rank) {
        byte[] name = tag.getBytes(StandardCharsets.UTF_8);
        if (name.length > Limits.MAX_TAG_BYTES) {
            throw CommJobException.invalid(
                    "A communicator's tag has at most " + Limits.MAX_TAG_BYTES + " bytes, not " + name.length + ".");
        }
        Call call = withValue(Submission.CREATE, group.size());
        call.payload = MemorySegment.ofArray(group.jobRanks());
        call.secondPayload = MemorySegment.ofArray(name);
        Fields created = run(call, new Fields(Slot.BYTES)::copyFrom);
        CommunicatorCalls child =
                new CommunicatorCalls(connection, (int) created.getLong(Reply.VALUE_AT), group.size(), timeoutMs);
        try {
            child.mailboxes = connection.openMailboxes(created, rank, group.size());
        } catch (ChannelException e) {
            child.close();
            throw CommJobException.of(e);
        }
        return child;
    }

    Call collective(int kind, @Nullable Buffer input, @Nullable Buffer output, Op op, int root) {
        int operator = op.code;
        Call call = newCall(Submission.COLLECTIVE, input, output);
        call.descriptor.setByte(Submission.KIND_AT, kind);
        call.descriptor.setByte(Submission.OPERATOR_AT, operator);
        call.descriptor.setInt(Submission.PEER_AT, root);
        if (input != null && output != null && input.overlaps(output)) {
            call.flags = Submission.FLAG_OVERLAP;
            long distance = input.segment().address() - output.segment().address();
            call.descriptor.setLong(Submission.VALUE_AT, distance);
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
            call.payload = MemorySegment.ofArray(inputBlocks.table);
        }
        if (outputBlocks != null) {
            call.flags |= Submission.FLAG_OUTPUT_TABLE;
            call.secondPayload = MemorySegment.ofArray(outputBlocks.table);
            call.outputHasGaps = !outputBlocks.packed;
        }
        return call;
    }

    Call message(short type, @Nullable Buffer input, @Nullable Buffer output, int peer, int tag) {
        Call call = newCall(type, input, output);
        call.descriptor.setInt(Submission.PEER_AT, peer);
        call.descriptor.setInt(Submission.TAG_AT, tag);
        return call;
    }

    /** A call with no buffers. {@link Submission} says what the value means for each type. */
    Call withValue(short type, long value) {
        Call call = newCall(type, null, null);
        call.descriptor.setLong(Submission.VALUE_AT, value);
        return call;
    }

    /** A put or get of a whole buffer. */
    Call transfer(short type, long attachment, Buffer buffer, long offset) {
        Call call = transfer(type, attachment, buffer);
        call.setSinglePiece(offset, buffer.count());
        return call;
    }

    Call transfer(short type, long attachment, Buffer buffer, Batch batch) {
        Call call = transfer(type, attachment, buffer);
        call.payload = batch.table;
        call.outputHasGaps = true;
        if (batch.tag >= 0) {
            call.flags = Submission.FLAG_NOTIFY;
            call.descriptor.setInt(Submission.TAG_AT, batch.tag);
        }
        return call;
    }

    void run(Call call) {
        try {
            if (mailboxes == null || call.type != Submission.COLLECTIVE || !connection.tryRun(call, mailboxes)) {
                connection.run(call, _ -> true);
            }
        } catch (ChannelException e) {
            throw CommJobException.of(e);
        }
    }

    /** Runs a blocking call, and returns what the function reads from its reply. */
    <T> T run(Call call, Function<Fields, T> result) {
        try {
            return connection.run(call, result);
        } catch (ChannelException e) {
            throw CommJobException.of(e);
        }
    }

    Request start(Call call) {
        Request request = new Request(connection, 1);
        if (request.submit(call)) {
            request.progressInBackground();
        }
        return request;
    }

    /** Starts a receive and a send as one request. If either cannot start, the other is undone. */
    Request sendReceive(Buffer input, int destination, int sendTag, Buffer output, int source, int receiveTag) {
        Request request = new Request(connection, 2);
        Call send = message(Submission.SEND, input, null, destination, sendTag);
        try {
            request.submit(message(Submission.RECEIVE, null, output, source, receiveTag));
        } catch (CommJobException e) {
            connection.release(send);
            throw e;
        }
        try {
            request.submit(send);
        } catch (CommJobException e) {
            request.cancel();
            throw e;
        }
        return request;
    }

    boolean isOpen() {
        return !closed && connection.channel.isOpen();
    }

    void close() {
        if (!closed) {
            closed = true;
            if (mailboxes != null) {
                connection.closeMailboxes(mailboxes);
            }
            connection.runCleanup(Submission.RELEASE, handle, 0);
        }
    }

    private Call transfer(short type, long attachment, Buffer buffer) {
        Call call = type == Submission.PUT ? newCall(type, buffer, null) : newCall(type, null, buffer);
        call.descriptor.setLong(Submission.VALUE_AT, attachment);
        return call;
    }

    private Call newCall(short type, @Nullable Buffer input, @Nullable Buffer output) {
        Call call;
        try {
            connection.channel.checkOpen();
            checkArguments(input, output);
            call = connection.newCall(type);
        } catch (ChannelException e) {
            throw CommJobException.of(e);
        }
        bind(call, call.input, input);
        bind(call, call.output, output);
        call.descriptor.setInt(Submission.COMMUNICATOR_AT, handle);
        call.descriptor.setLong(Submission.TIMEOUT_MS_AT, timeoutMs);
        return call;
    }

    private void bind(Call call, Operand operand, @Nullable Buffer buffer) {
        if (buffer != null) {
            operand.bind(buffer.segment(), buffer.allocation, connection.channel);
            call.descriptor.setByte(Submission.ELEMENT_AT, buffer.type().code);
        }
    }

    private void checkArguments(@Nullable Buffer input, @Nullable Buffer output) {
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
        checkAccess(input);
        checkAccess(output);
    }

    private static void checkAccess(@Nullable Buffer buffer) {
        if (buffer != null && !buffer.segment().scope().isAlive()) {
            throw new CommJobException(Reason.CLOSED, "The buffer " + buffer + " has been closed.");
        }
        if (buffer != null && !buffer.segment().isAccessibleBy(Thread.currentThread())) {
            throw CommJobException.invalid("The buffer " + buffer + " is confined to another thread.");
        }
    }

    private void checkRanks(@Nullable Blocks blocks) {
        if (blocks != null && blocks.ranks() != ranks) {
            throw CommJobException.invalid(
                    "There are " + blocks.ranks() + " blocks, but the communicator has " + ranks + " ranks.");
        }
    }
}
