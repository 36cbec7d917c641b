package io.commjob.client.internal;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.commjob.channel.ChannelFiles;
import io.commjob.channel.Errors;
import io.commjob.channel.Fields;
import io.commjob.channel.MailboxLayout;
import io.commjob.channel.PollingBudget;
import io.commjob.channel.Reply;
import io.commjob.channel.SessionLayout;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicBoolean;

/** Finishes a communicator's small collectives among the ranks of a pod. {@link MailboxLayout} has the rules. */
public final class Mailboxes {
    private static final VarHandle LONG = JAVA_LONG.varHandle();

    private final ClientChannel channel;
    private final PollingBudget budget;
    private final CallLogWriter log;
    private final int rank;
    private final int ranks;
    private final int capacity;
    private final Arena mapping = Arena.ofShared();
    private final MemorySegment file;

    /** Guards the fields below. */
    private final AtomicBoolean inUse = new AtomicBoolean();

    private final MailboxPlan plan;
    private final MailboxReducer reducer;
    private long rounds;
    private long nextSpinRound;
    private long finished;
    private long heartbeat;
    private long heartbeatNs = System.nanoTime();

    /** Takes the sidecar's reply to the communicator's creation. */
    Mailboxes(ClientChannel channel, PollingBudget budget, CallLogWriter log, Fields created, int rank, int ranks)
            throws ChannelException {
        this.channel = channel;
        this.budget = budget;
        this.log = log;
        this.rank = rank;
        this.ranks = ranks;
        capacity = created.getInt(Reply.TAG_AT);
        Path path = ChannelFiles.mailboxes(channel.attemptDirectory, created.getInt(Reply.SOURCE_AT));
        file = ClientChannel.map(path, 0, MailboxLayout.rankAt(ranks, capacity), mapping);
        plan = new MailboxPlan(rank, ranks, capacity);
        reducer = new MailboxReducer(file, mailboxAt(1) - mailboxAt(0), ranks);
    }

    /** Returns whether it has finished the collective. If not, the caller submits it to the sidecar. */
    boolean tryRun(Call call) throws ChannelException {
        if (!inUse.compareAndSet(false, true)) {
            return false;
        }
        try {
            return !isClosed() && plan.plan(call) && run(call);
        } catch (IllegalStateException e) {
            throw new ChannelException(
                    Errors.CLOSED, "A buffer, the communicator or the session was closed during the call.");
        } finally {
            inUse.setRelease(false);
        }
    }

    void unmap() {
        mapping.close();
    }

    private boolean run(Call call) {
        long startNs = System.nanoTime();
        if (!isSidecarAlive(startNs)) {
            return false;
        }
        long signature = plan.signature();
        MemorySegment input = call.input.memory;
        SessionLayout.publishLong(file, mailboxAt(rank) + MailboxLayout.SIGNATURE_AT, signature);
        MemorySegment.copy(input, 0, file, mailboxAt(rank) + MailboxLayout.INPUT_AT, input.byteSize());
        if (!meet(startNs)) {
            return false;
        }
        try {
            if (!allMatch(signature)) {
                return false;
            }
            long finishedAt = MailboxLayout.rankAt(rank, capacity) + MailboxLayout.FINISHED_AT;
            SessionLayout.publishLong(file, finishedAt, ++finished);
            writeOutput(call.output.memory);
            log.add(call, finished - 1, startNs, System.nanoTime());
            return true;
        } finally {
            rounds++;
        }
    }

    private boolean isSidecarAlive(long nowNs) {
        long current = SessionLayout.readLong(channel.file, SessionLayout.HEARTBEAT_AT);
        if (current != heartbeat) {
            heartbeat = current;
            heartbeatNs = nowNs;
        }
        return nowNs - heartbeatNs < MailboxLayout.MAX_SILENCE_NS;
    }

    /** Arrives, and polls for the other ranks. Returns false if it has withdrawn. */
    private boolean meet(long startNs) {
        long complete = (rounds + 1) * ranks;
        long seen = spin((long) LONG.getAndAdd(file, (long) MailboxLayout.ARRIVALS_AT, 1L) + 1, complete);
        long allowedNs = seen < complete ? budget.allowanceNs(Waiters.POLL_NS, startNs) : 0;
        while (seen < complete) {
            long polledNs = System.nanoTime() - startNs;
            if (polledNs < allowedNs && !isClosed()) {
                Thread.yield();
            } else if (LONG.compareAndSet(file, (long) MailboxLayout.ARRIVALS_AT, seen, seen - 1)) {
                budget.charge(polledNs);
                return false;
            }
            seen = SessionLayout.readLong(file, MailboxLayout.ARRIVALS_AT);
        }
        return true;
    }

    /** Returns the arrivals that it saw last. */
    private long spin(long arrivals, long complete) {
        long seen = arrivals;
        if (seen == complete || complete - seen > (ranks + 2) / 4 || rounds < nextSpinRound) {
            return seen;
        }
        for (long startNs = System.nanoTime();
                seen < complete && System.nanoTime() - startNs < MailboxLayout.SPIN_NS; ) {
            seen = SessionLayout.readLong(file, MailboxLayout.ARRIVALS_AT);
        }
        if (seen < complete) {
            nextSpinRound = rounds + MailboxLayout.ROUNDS_WITHOUT_SPIN;
        }
        return seen;
    }

    private boolean allMatch(long signature) {
        for (int other = 0; other < ranks; other++) {
            if (SessionLayout.readLong(file, mailboxAt(other) + MailboxLayout.SIGNATURE_AT) != signature) {
                return false;
            }
        }
        return true;
    }

    private void writeOutput(MemorySegment output) {
        switch (plan.action) {
            case NOTHING -> {}
            case COPY_FROM_ROOT -> MemorySegment.copy(file, blockAt(plan.root), output, 0, plan.blockBytes);
            case COPY_FROM_ALL -> {
                for (int other = 0; other < ranks; other++) {
                    MemorySegment.copy(file, blockAt(other), output, other * plan.blockBytes, plan.blockBytes);
                }
            }
            case REDUCE -> reducer.reduce(plan.element, plan.operator, blockAt(0), output);
        }
    }

    private boolean isClosed() {
        return SessionLayout.readInt(file, MailboxLayout.CLOSED_AT) != 0;
    }

    private long mailboxAt(int owner) {
        return MailboxLayout.mailboxAt(owner, capacity, rounds);
    }

    private long blockAt(int owner) {
        return mailboxAt(owner) + MailboxLayout.INPUT_AT + plan.inputOffset;
    }
}
