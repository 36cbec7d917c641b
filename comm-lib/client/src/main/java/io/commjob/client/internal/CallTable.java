package io.commjob.client.internal;

import io.commjob.channel.Errors;
import io.commjob.channel.Limits;
import io.commjob.channel.RangeAllocator;
import io.commjob.channel.Reply;
import io.commjob.channel.SessionLayout;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** A session's pool of calls, by request number, and its bounce space. */
final class CallTable {
    /**
     * Counts the collectives in flight, which a call in the mailboxes must not overtake. A call in quarantine counts for
     * good, since only the sidecar knows which buffers may be used again.
     */
    final AtomicInteger mailboxBlockers = new AtomicInteger();

    private final List<Call> calls = new ArrayList<>();
    private final ArrayDeque<Call> idle = new ArrayDeque<>();
    private final RangeAllocator bounce = new RangeAllocator(0, SessionLayout.BOUNCE_BYTES);

    /** The last few request numbers are reserved for cleanup, so that a full session can still be closed. */
    synchronized Call acquire(short type, boolean cleanup) throws ChannelException {
        if (calls.size() - idle.size() >= (cleanup ? Limits.MAX_REQUESTS : Limits.MAX_CALLS)) {
            throw new ChannelException(
                    Errors.LIMIT, "This session has reached its limit of " + Limits.MAX_CALLS + " calls under way.");
        }
        Call call = idle.pollLast();
        if (call == null) {
            call = new Call(calls.size());
            calls.add(call);
        }
        call.type = type;
        return call;
    }

    synchronized void release(Call call) {
        boolean reusable = (call.reply.getInt(Reply.FLAGS_AT) & Reply.FLAG_QUARANTINED) == 0;
        call.input.clear(bounce, reusable);
        call.output.clear(bounce, reusable);
        call.clear();
        idle.addLast(call);
    }

    synchronized long allocateBounce(long bytes) {
        return bounce.allocate(bytes);
    }

    synchronized Call get(int number) {
        return calls.get(number);
    }

    synchronized List<Call> pending() {
        return calls.stream().filter(call -> call.pending).toList();
    }
}
