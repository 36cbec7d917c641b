package io.commjob.client;

import io.commjob.channel.Submission;
import io.commjob.client.CommJobException.Reason;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** One session's channel, from attachment to its end. A call is begun, filled in, then performed or started. */
final class Connection {
    final Attachment attachment;
    final Set<Allocation> allocations = ConcurrentHashMap.newKeySet();
    final Submitter submitter;
    final Waiters waiters;
    final ProgressThread progress;
    private final CallTable table = new CallTable();
    private final Receiver receiver;
    private final AtomicReference<@Nullable CommJobException> failure = new AtomicReference<>();
    private final AtomicBoolean closed = new AtomicBoolean();

    Connection(Attachment attachment) {
        this.attachment = attachment;
        submitter = new Submitter(this, attachment);
        receiver = new Receiver(attachment, submitter, table);
        waiters = new Waiters(this, attachment, receiver);
        progress = new ProgressThread(waiters);
    }

    Call begin(short type) {
        return table.take(type, false);
    }

    /** Submits a call and waits for it. Whatever happens, the caller must {@link #end} it. */
    void perform(Call call) {
        submitter.submit(call, table);
        waiters.await(call, Waiters.FOREVER, Waiters.AWAKE_NS);
        if (call.failure != null) {
            throw call.failure.here();
        }
    }

    /** Performs and ends a call, and returns the reply's value. */
    long run(Call call) {
        try {
            perform(call);
            return call.value;
        } finally {
            end(call);
        }
    }

    void end(Call call) {
        table.giveBack(call);
    }

    /** Submits a call that ends by itself, into the request. Returns whether it has memory to stream. */
    boolean start(Call call, Request request) {
        request.adopt(call);
        boolean streams;
        try {
            streams = submitter.submit(call, table);
        } catch (CommJobException e) {
            call.failure = e;
            request.settle(call);
            end(call);
            throw e;
        }
        // Collects the calls that have ended, in case the app never asks for them.
        waiters.poll();
        return streams;
    }

    /** Runs a call that frees something. A sidecar that cannot answer holds nothing any more, so it never throws. */
    void tidy(short type, int communicator, long value) {
        try {
            Call call = table.take(type, true);
            call.communicator = communicator;
            call.value = value;
            run(call);
        } catch (CommJobException e) {
            // See above.
        }
    }

    /** Asks to cancel a call, unless it has ended and its number has moved on. */
    void cancel(Call call, Request request) {
        receiver.lock.lock();
        try {
            if (call.pending && call.request == request) {
                submitter.notice(Submission.CANCEL, call.number, 0, 0);
            }
        } finally {
            receiver.lock.unlock();
        }
    }

    boolean sharesArenaWith(Connection other) {
        return this == other || attachment.arenaFile.equals(other.attachment.arenaFile);
    }

    boolean isOpen() {
        return failure.get() == null;
    }

    void checkOpen() {
        CommJobException cause = failure.get();
        if (cause != null) {
            throw cause.here();
        }
    }

    /** Keeps the first cause. It takes no lock; the next thread that would sleep ends the calls. */
    void markFailed(CommJobException cause) {
        failure.compareAndSet(null, cause);
    }

    void endCallsIfFailed() {
        CommJobException cause = failure.get();
        if (cause != null) {
            receiver.shutDown(cause);
            waiters.wakeAll();
            attachment.doorbell.close();
        }
    }

    void close() {
        if (closed.getAndSet(true)) {
            return;
        }
        try {
            // Unmapped first: the sidecar may lease the space out again as soon as it has read the goodbye.
            List.copyOf(allocations).forEach(Allocation::unmap);
        } finally {
            tidy(Submission.CLOSE, 0, 0);
            failure.set(new CommJobException(Reason.CLOSED, "The session has been closed."));
            progress.stop();
            endCallsIfFailed();
            waiters.watch.lock();
            try {
                attachment.unmap();
            } finally {
                waiters.watch.unlock();
            }
        }
    }
}
