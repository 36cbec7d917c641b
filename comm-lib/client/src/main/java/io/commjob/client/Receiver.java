package io.commjob.client;

import io.commjob.channel.Errors;
import io.commjob.channel.Fields;
import io.commjob.channel.Reply;
import io.commjob.channel.RingReader;
import io.commjob.channel.Submission;
import io.commjob.client.CommJobException.Reason;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.ReentrantLock;

/** Serves the reply ring: ends calls, and makes the copies that the sidecar asks for. Any waiting thread does it. */
final class Receiver {
    private static final int BATCH = 64;

    /** Work on memory that is confined to another thread than the one that read the reply. */
    private record Chore(Call call, MemorySegment memory, Runnable work, Runnable giveUp) {}

    final ReentrantLock lock = new ReentrantLock();
    private final Attachment attachment;
    private final MemorySegment file;
    private final RingReader ring;
    private final Submitter submitter;
    private final CallTable table;
    private final List<Chore> chores = new CopyOnWriteArrayList<>();
    private boolean shut;

    Receiver(Attachment attachment, Submitter submitter, CallTable table) {
        this.attachment = attachment;
        this.submitter = submitter;
        this.table = table;
        file = attachment.file;
        ring = RingReader.replies(file);
    }

    /** Returns whether it did anything. */
    boolean poll() {
        if (!lock.tryLock()) {
            return false;
        }
        try {
            return !shut && serve();
        } finally {
            lock.unlock();
        }
    }

    boolean hasReplies() {
        return ring.isReady();
    }

    boolean hasOwnChores() {
        return !chores.isEmpty() && chores.stream().anyMatch(chore -> isOwn(chore.memory));
    }

    /** Ends every call, with its reply if that has come and else with the failure, and reads the file no more. */
    void shutDown(CommJobException failure) {
        lock.lock();
        submitter.lock.lock();
        try {
            while (!shut && ring.isReady()) {
                serve();
            }
            shut = true;
            chores.clear();
            for (Call call : table.pending()) {
                call.failure = failure;
                end(call);
            }
        } finally {
            submitter.lock.unlock();
            lock.unlock();
        }
    }

    private boolean serve() {
        long before = ring.consumed();
        Fields reply = ring.record();
        for (int i = 0; i < BATCH && ring.peek(); i++) {
            Call call = table.numbered(reply.getInt(Reply.REQUEST_AT));
            if (ring.type() == Reply.DONE) {
                onDone(call, reply);
            } else {
                onCopy(call, reply, ring.type() == Reply.FETCH);
            }
            ring.advance();
        }
        boolean didChores = !chores.isEmpty() && doOwnChores();
        return didChores || ring.consumed() != before;
    }

    private void onDone(Call call, Fields reply) {
        call.readResult(reply);
        int error = reply.getInt(Reply.ERROR_AT);
        if (error != Errors.NONE) {
            call.failure = new CommJobException(
                    Reason.of(error), new String(ring.payload(), 0, ring.payloadBytes(), StandardCharsets.UTF_8));
            giveUpChores(call);
            end(call);
        } else if (!call.output.isBounced() || isOwn(call.output.memory)) {
            succeed(call);
        } else {
            chores.add(new Chore(call, call.output.memory, () -> succeed(call), () -> {}));
        }
    }

    private void succeed(Call call) {
        if (call.output.isBounced() && !copy(file, call.output.bouncedAt(), call.output.memory, 0, call.value)) {
            call.failure = new CommJobException(Reason.CLOSED, "The output buffer was closed during the call.");
        }
        end(call);
    }

    private void end(Call call) {
        Request request = call.request;
        call.pending = false;
        if (request != null) {
            request.settle(call);
            table.giveBack(call);
        }
    }

    private void onCopy(Call call, Fields reply, boolean fetch) {
        long number = reply.getLong(Reply.COPY_AT);
        long offset = reply.getLong(Reply.OFFSET_AT);
        long bytes = reply.getLong(Reply.VALUE_AT);
        long place = reply.getLong(Reply.STAGING_OFFSET_AT);
        boolean relay = (reply.getInt(Reply.FLAGS_AT) & Reply.FLAG_RELAY) != 0;
        MemorySegment shared = relay ? file : attachment.staging;
        MemorySegment own = fetch ? call.input.memory : call.output.memory;
        if (isOwn(own)) {
            serveCopy(number, fetch, own, offset, shared, place, bytes);
        } else {
            chores.add(new Chore(
                    call,
                    own,
                    () -> serveCopy(number, fetch, own, offset, shared, place, bytes),
                    () -> acknowledge(number, false)));
        }
    }

    private void serveCopy(
            long number, boolean fetch, MemorySegment own, long offset, MemorySegment shared, long place, long bytes) {
        acknowledge(number, fetch ? copy(own, offset, shared, place, bytes) : copy(shared, place, own, offset, bytes));
    }

    private void acknowledge(long number, boolean copied) {
        submitter.notice(Submission.COPIED, 0, number, copied ? 0 : Submission.FLAG_FAILED);
    }

    private boolean doOwnChores() {
        List<Chore> own = chores.stream().filter(chore -> isOwn(chore.memory)).toList();
        chores.removeIf(chore -> isOwn(chore.memory));
        own.forEach(chore -> chore.work.run());
        return !own.isEmpty();
    }

    private void giveUpChores(Call call) {
        chores.stream().filter(chore -> chore.call == call).forEach(chore -> chore.giveUp.run());
        chores.removeIf(chore -> chore.call == call);
    }

    private static boolean isOwn(MemorySegment memory) {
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
