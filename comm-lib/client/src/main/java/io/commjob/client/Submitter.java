package io.commjob.client;

import io.commjob.channel.Fields;
import io.commjob.channel.RingWriter;
import io.commjob.channel.SessionLayout;
import io.commjob.channel.Slot;
import io.commjob.channel.Submission;
import io.commjob.client.CommJobException.Reason;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** Writes to the submission ring, for any thread. It may be called with the receiver's lock held, never the reverse. */
final class Submitter {
    private static final int YIELDS = 200;
    private static final long PAUSE_NS = 100_000;

    final ReentrantLock lock = new ReentrantLock();
    private final Connection connection;
    private final Attachment attachment;
    private final MemorySegment file;
    private final RingWriter ring;
    private final Fields record = new Fields(Slot.BYTES);

    Submitter(Connection connection, Attachment attachment) {
        this.connection = connection;
        this.attachment = attachment;
        file = attachment.file;
        ring = RingWriter.submissions(file);
    }

    /** Returns whether the call has memory to stream. If it throws, the call has not gone out. */
    boolean submit(Call call, CallTable table) {
        lock.lock();
        try {
            connection.checkOpen();
            if (call.input.bounce(table)) {
                fillBounce(call.input);
            }
            if (!call.outputHasGaps) {
                call.output.bounce(table);
            }
            attach(call.attached);
            attach(call.alsoAttached);
            awaitRoom();
            call.write(record);
            boolean streams = call.input.isStreamed() || call.output.isStreamed();
            call.pending = true;
            publish(call.type);
            return streams;
        } finally {
            lock.unlock();
        }
    }

    /** Sends a record that gets no reply. If that fails, the connection has, and waiters hear of it. */
    void notice(short type, int request, long value, int flags) {
        lock.lock();
        try {
            connection.checkOpen();
            awaitRoom();
            record.setInt(Submission.REQUEST_AT, request);
            record.setLong(Submission.VALUE_AT, value);
            record.setByte(Submission.FLAGS_AT, flags);
            publish(type);
        } catch (CommJobException e) {
            connection.markFailed(e);
        } finally {
            lock.unlock();
        }
    }

    private void fillBounce(Operand input) {
        try {
            MemorySegment.copy(input.memory, 0, file, input.bouncedAt(), input.memory.byteSize());
        } catch (IllegalStateException e) {
            throw new CommJobException(Reason.CLOSED, "The input buffer has been closed.");
        }
    }

    private void attach(MemorySegment data) {
        for (long offset = 0; offset < data.byteSize(); ) {
            awaitRoom();
            offset = ring.publishFragment(data, offset);
        }
    }

    private void publish(short type) {
        ring.publish(type, record);
        wakeSidecar();
    }

    private void wakeSidecar() {
        if (SessionLayout.needsDoorbell(file, SessionLayout.SIDECAR_ASLEEP_AT)) {
            attachment.doorbell.ring();
        }
    }

    /** The sidecar empties this ring whatever else it waits for, so only its death or freeze keeps it full. */
    private void awaitRoom() {
        if (ring.hasRoom(1)) {
            return;
        }
        Pulse pulse = new Pulse(attachment);
        for (int tries = 0; !ring.hasRoom(1); tries++) {
            wakeSidecar();
            if (tries < YIELDS) {
                Thread.yield();
            } else {
                LockSupport.parkNanos(PAUSE_NS);
                if (pulse.hasStopped()) {
                    connection.markFailed(pulse.failure());
                }
                connection.checkOpen();
            }
        }
    }
}
