package io.commjob.client.internal;

import io.commjob.channel.Errors;
import io.commjob.channel.Fields;
import io.commjob.channel.Reply;
import io.commjob.channel.Slot;
import io.commjob.channel.Submission;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Runs one session's calls. The caller gets a {@link #newCall}, fills it in, then runs or starts it. */
public final class Connection {
    public final ClientChannel channel;
    public final Waiters waiters;
    public final ProgressThread progress;
    private final CallTable table = new CallTable();
    private final SubmissionWriter submissions;
    private final ReplyReader replies;
    private final Set<Allocation> allocations = ConcurrentHashMap.newKeySet();
    private final Set<Mailboxes> mailboxes = ConcurrentHashMap.newKeySet();
    private final CallLogWriter log;
    private final AtomicBoolean closed = new AtomicBoolean();

    public Connection(ClientChannel channel) {
        this.channel = channel;
        submissions = new SubmissionWriter(channel, table);
        replies = new ReplyReader(channel, submissions, table);
        waiters = new Waiters(channel, replies);
        progress = new ProgressThread(waiters);
        log = new CallLogWriter(channel.file);
    }

    public Call newCall(short type) throws ChannelException {
        return table.acquire(type, false);
    }

    /** Submits a call and waits for it. The call is reused afterwards, so the function must not keep the reply. */
    public <T> T run(Call call, Function<Fields, T> result) throws ChannelException {
        try {
            submissions.submit(call);
            waiters.await(call, Waiters.FOREVER, Waiters.POLL_NS);
            if (call.failure != null) {
                throw call.failure;
            }
            return result.apply(call.reply);
        } finally {
            release(call);
        }
    }

    /** Returns whether the pod's ranks have finished a collective among themselves. If not, the caller must run it. */
    public boolean tryRun(Call call, Mailboxes through) throws ChannelException {
        boolean ended = true;
        try {
            ended = table.mailboxBlockers.get() == 0 && through.tryRun(call);
            return ended;
        } finally {
            if (ended) {
                release(call);
            }
        }
    }

    /** Takes the reply to a communicator's creation, and returns null if it has no mailboxes. */
    public @Nullable Mailboxes openMailboxes(Fields created, int rank, int ranks) throws ChannelException {
        if (created.getInt(Reply.SOURCE_AT) == 0) {
            return null;
        }
        Mailboxes opened = new Mailboxes(channel, waiters.budget, log, created, rank, ranks);
        mailboxes.add(opened);
        return opened;
    }

    /** Does nothing the second time, or after {@link #close}. */
    public void closeMailboxes(Mailboxes opened) {
        if (mailboxes.remove(opened)) {
            opened.unmap();
        }
    }

    public void release(Call call) {
        table.release(call);
    }

    /** Submits an async call, which is released after its callback. Returns whether it has memory to stream. */
    public boolean start(Call call, Consumer<Call> onComplete) throws ChannelException {
        call.onComplete = onComplete;
        boolean streams;
        try {
            streams = submissions.submit(call);
        } catch (ChannelException e) {
            call.failure = e;
            replies.complete(call);
            throw e;
        }
        // Completes earlier calls, in case the app never waits for them.
        waiters.poll();
        return streams;
    }

    /** Asks to cancel an async call, and returns once the sidecar has read the request. */
    public void cancel(Call call, Consumer<Call> onComplete) {
        replies.cancelIfPending(call, onComplete);
        runCleanup(Submission.PING, 0, 0);
    }

    /** Runs a call that frees something. */
    public void runCleanup(short type, int communicator, long value) {
        try {
            Call call = table.acquire(type, true);
            call.descriptor.setInt(Submission.COMMUNICATOR_AT, communicator);
            call.descriptor.setLong(Submission.VALUE_AT, value);
            run(call, _ -> true);
        } catch (ChannelException e) {
            // A sidecar that cannot answer has nothing left to free.
        }
    }

    /** Leases arena space, and fills it with zeros. */
    public Allocation allocate(long bytes) throws ChannelException {
        Call call = newCall(Submission.ALLOCATE);
        call.descriptor.setLong(Submission.VALUE_AT, bytes);
        Fields reply = run(call, new Fields(Slot.BYTES)::copyFrom);
        long lease = reply.getLong(Reply.VALUE_AT);
        try {
            Allocation allocation = new Allocation(channel.arenaFile, lease, reply.getLong(Reply.OFFSET_AT), bytes);
            allocations.add(allocation);
            return allocation;
        } catch (ChannelException e) {
            runCleanup(Submission.FREE, 0, lease);
            throw e;
        }
    }

    /** Does nothing the second time, or after {@link #close}. */
    public void free(Allocation allocation) {
        if (allocations.remove(allocation)) {
            allocation.unmap();
            runCleanup(Submission.FREE, 0, allocation.lease);
        }
    }

    public void close() {
        if (closed.getAndSet(true)) {
            return;
        }
        try {
            // Unmap first: the sidecar may lease the space out again as soon as it reads CLOSE.
            List.copyOf(allocations).stream().filter(allocations::remove).forEach(Allocation::unmap);
            mailboxes.forEach(this::closeMailboxes);
        } finally {
            runCleanup(Submission.CLOSE, 0, 0);
            channel.failure.set(new ChannelException(Errors.CLOSED, "The session has been closed."));
            progress.stop();
            waiters.close();
        }
    }
}
