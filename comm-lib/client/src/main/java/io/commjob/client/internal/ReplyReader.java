package io.commjob.client.internal;

import io.commjob.channel.Errors;
import io.commjob.channel.Fields;
import io.commjob.channel.Reply;
import io.commjob.channel.Ring;
import io.commjob.channel.RingReader;
import io.commjob.channel.Slot;
import io.commjob.channel.Submission;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;

/** Reads the reply ring, on any waiting thread: completes calls, and makes the copies that the sidecar asks for. */
final class ReplyReader {
    private static final int MAX_REPLIES_PER_POLL = 64;

    /** A copy that the thread which read the reply cannot make, because the memory is confined to another thread. */
    private record DeferredCopy(Call call, MemorySegment memory, Runnable work, Runnable abandon) {}

    private final ReentrantLock lock = new ReentrantLock();
    private final ClientChannel channel;
    private final RingReader ring;
    private final SubmissionWriter submissions;
    private final CallTable table;
    private final List<DeferredCopy> deferred = new CopyOnWriteArrayList<>();
    private boolean shutDown;

    ReplyReader(ClientChannel channel, SubmissionWriter submissions, CallTable table) {
        this.channel = channel;
        this.submissions = submissions;
        this.table = table;
        ring = new RingReader(channel.file, Ring.REPLIES);
    }

    /** Returns whether it did anything. */
    boolean poll() {
        if (!lock.tryLock()) {
            return false;
        }
        try {
            return !shutDown && readReplies();
        } finally {
            lock.unlock();
        }
    }

    boolean hasReplies() {
        return ring.isReady();
    }

    /** Whether any are for the calling thread. */
    boolean hasDeferredCopies() {
        return !deferred.isEmpty() && deferred.stream().anyMatch(copy -> isAccessible(copy.memory));
    }

    /** The callback identifies the call, since a completed call is reused. The lock keeps it from completing now. */
    void cancelIfPending(Call call, Consumer<Call> onComplete) {
        lock.lock();
        try {
            if (call.pending && onComplete.equals(call.onComplete)) {
                submissions.sendOneWay(Submission.CANCEL, call.number, 0, 0);
            }
        } finally {
            lock.unlock();
        }
    }

    /** Completes every call, with its reply if that has arrived and otherwise with the failure, and stops reading. */
    void shutDown(ChannelException failure) {
        lock.lock();
        submissions.lock.lock();
        try {
            while (!shutDown && ring.isReady()) {
                readReplies();
            }
            shutDown = true;
            deferred.clear();
            for (Call call : table.pending()) {
                call.failure = failure;
                complete(call);
            }
        } finally {
            submissions.lock.unlock();
            lock.unlock();
        }
    }

    private boolean readReplies() {
        long before = ring.consumed();
        Fields reply = ring.record();
        for (int i = 0; i < MAX_REPLIES_PER_POLL && ring.peek(); i++) {
            Call call = table.get(reply.getInt(Reply.REQUEST_AT));
            if (ring.type() == Reply.DONE) {
                onDone(call, reply);
            } else {
                onCopy(call, reply, ring.type() == Reply.FETCH);
            }
            ring.advance();
        }
        boolean copied = !deferred.isEmpty() && runDeferredCopies();
        return copied || ring.consumed() != before;
    }

    private void onDone(Call call, Fields reply) {
        call.reply.copyFrom(reply);
        int error = reply.getInt(Reply.ERROR_AT);
        if (error != Errors.NONE) {
            call.failure = new ChannelException(
                    error, new String(ring.payload(), 0, ring.payloadBytes(), StandardCharsets.UTF_8));
            abandonDeferredCopies(call);
            complete(call);
        } else if (!call.output.isBounced() || isAccessible(call.output.memory)) {
            succeed(call);
        } else {
            deferred.add(new DeferredCopy(call, call.output.memory, () -> succeed(call), () -> {}));
        }
    }

    private void succeed(Call call) {
        long bytes = call.reply.getLong(Reply.VALUE_AT);
        if (call.output.isBounced() && !copy(channel.file, call.output.bounceOffset(), call.output.memory, 0, bytes)) {
            call.failure = new ChannelException(Errors.CLOSED, "The output buffer was closed during the call.");
        }
        complete(call);
    }

    /** Ends the wait for a blocking call, or runs the callback of an async call and releases it. */
    void complete(Call call) {
        Consumer<Call> onComplete = call.onComplete;
        if ((call.reply.getInt(Reply.FLAGS_AT) & Reply.FLAG_QUARANTINED) != 0) {
            table.mailboxBlockers.incrementAndGet();
        }
        if (call.pending && call.type == Submission.COLLECTIVE) {
            table.mailboxBlockers.decrementAndGet();
        }
        call.pending = false;
        if (onComplete != null) {
            onComplete.accept(call);
            table.release(call);
        }
    }

    private void onCopy(Call call, Fields reply, boolean fetch) {
        long number = reply.getLong(Reply.COPY_AT);
        MemorySegment app = fetch ? call.input.memory : call.output.memory;
        if (!isAccessible(app)) {
            Fields saved = new Fields(Slot.BYTES).copyFrom(reply);
            deferred.add(
                    new DeferredCopy(call, app, () -> onCopy(call, saved, fetch), () -> acknowledge(number, false)));
            return;
        }
        long appAt = reply.getLong(Reply.OFFSET_AT);
        long sharedAt = reply.getLong(Reply.STAGING_OFFSET_AT);
        long bytes = reply.getLong(Reply.VALUE_AT);
        try {
            MemorySegment shared = (reply.getInt(Reply.FLAGS_AT) & Reply.FLAG_RELAY) != 0
                    ? channel.file
                    : channel.staging(reply.getInt(Reply.SOURCE_AT));
            acknowledge(
                    number,
                    fetch ? copy(app, appAt, shared, sharedAt, bytes) : copy(shared, sharedAt, app, appAt, bytes));
        } catch (ChannelException e) {
            // The waiting threads then fail the session's calls.
            channel.failure.compareAndSet(null, e);
        }
    }

    private void acknowledge(long number, boolean copied) {
        submissions.sendOneWay(Submission.COPIED, 0, number, copied ? 0 : Submission.FLAG_FAILED);
    }

    private boolean runDeferredCopies() {
        List<DeferredCopy> own =
                deferred.stream().filter(copy -> isAccessible(copy.memory)).toList();
        deferred.removeIf(copy -> isAccessible(copy.memory));
        own.forEach(copy -> copy.work.run());
        return !own.isEmpty();
    }

    private void abandonDeferredCopies(Call call) {
        deferred.stream().filter(copy -> copy.call == call).forEach(copy -> copy.abandon.run());
        deferred.removeIf(copy -> copy.call == call);
    }

    private static boolean isAccessible(MemorySegment memory) {
        return memory.isAccessibleBy(Thread.currentThread());
    }

    private static boolean copy(MemorySegment from, long fromOffset, MemorySegment to, long toOffset, long bytes) {
        try {
            MemorySegment.copy(from, fromOffset, to, toOffset, bytes);
            return true;
        } catch (IllegalStateException closed) {
            return false;
        }
    }
}
