package io.commjob.client.internal;

import io.commjob.channel.Errors;
import io.commjob.channel.Fields;
import io.commjob.channel.Ring;
import io.commjob.channel.RingWriter;
import io.commjob.channel.SessionLayout;
import io.commjob.channel.Slot;
import io.commjob.channel.Submission;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** Writes to the submission ring, for any thread. Lock order: the {@link ReplyReader}'s lock, then this one's. */
final class SubmissionWriter {
    private static final int MAX_YIELDS = 200;
    private static final long PARK_NS = 100_000;

    final ReentrantLock lock = new ReentrantLock();
    private final ClientChannel channel;
    private final CallTable table;
    private final RingWriter ring;
    private final Fields oneWay = new Fields(Slot.BYTES);

    SubmissionWriter(ClientChannel channel, CallTable table) {
        this.channel = channel;
        this.table = table;
        ring = new RingWriter(channel.file, Ring.SUBMISSIONS);
    }

    /** Returns whether the call has memory to stream. If it throws, the call was not submitted. */
    boolean submit(Call call) throws ChannelException {
        lock.lock();
        try {
            channel.checkOpen();
            if (call.input.tryBounce(table)) {
                fillBounce(call.input);
            }
            if (!call.outputHasGaps) {
                call.output.tryBounce(table);
            }
            writePayload(call.payload);
            writePayload(call.secondPayload);
            awaitRoom();
            call.finishDescriptor();
            boolean streams = call.input.isStreamed() || call.output.isStreamed();
            call.pending = true;
            if (call.type == Submission.COLLECTIVE) {
                table.mailboxBlockers.incrementAndGet();
            }
            publish(call.type, call.descriptor);
            return streams;
        } finally {
            lock.unlock();
        }
    }

    /** Sends a record that gets no reply. */
    void sendOneWay(short type, int request, long value, int flags) {
        lock.lock();
        try {
            channel.checkOpen();
            awaitRoom();
            oneWay.setInt(Submission.REQUEST_AT, request);
            oneWay.setLong(Submission.VALUE_AT, value);
            oneWay.setByte(Submission.FLAGS_AT, flags);
            publish(type, oneWay);
        } catch (ChannelException e) {
            // The channel has failed, and the waiting threads report that.
        } finally {
            lock.unlock();
        }
    }

    private void fillBounce(Operand input) throws ChannelException {
        try {
            MemorySegment.copy(input.memory, 0, channel.file, input.bounceOffset(), input.memory.byteSize());
        } catch (IllegalStateException e) {
            throw new ChannelException(Errors.CLOSED, "The input buffer has been closed.");
        }
    }

    private void writePayload(MemorySegment data) throws ChannelException {
        for (long offset = 0; offset < data.byteSize(); ) {
            awaitRoom();
            offset = ring.publishFragment(data, offset);
        }
    }

    private void publish(short type, Fields record) {
        ring.publish(type, record);
        wakeSidecar();
    }

    private void wakeSidecar() {
        if (SessionLayout.needsDoorbell(channel.file, SessionLayout.SIDECAR_ASLEEP_AT)) {
            channel.doorbell.ring();
        }
    }

    /** A running sidecar always drains this ring, so the heartbeat timeout is the deadline of this wait. */
    private void awaitRoom() throws ChannelException {
        if (ring.hasRoom(1)) {
            return;
        }
        HeartbeatMonitor heartbeat = new HeartbeatMonitor(channel);
        for (int tries = 0; !ring.hasRoom(1); tries++) {
            wakeSidecar();
            if (tries < MAX_YIELDS) {
                Thread.yield();
            } else {
                LockSupport.parkNanos(PARK_NS);
                heartbeat.check();
                channel.checkOpen();
            }
        }
    }
}
