package io.commjob.client;

import io.commjob.channel.Limits;
import io.commjob.channel.RangeAllocator;
import io.commjob.channel.SessionLayout;
import io.commjob.client.CommJobException.Reason;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;

/** A session's request numbers and bounce space. */
final class CallTable {
    private static final int ORDINARY_CALLS = 16_000;

    private final List<Call> calls = new ArrayList<>();
    private final ArrayDeque<Call> idle = new ArrayDeque<>();
    private final RangeAllocator bounce = new RangeAllocator(0, SessionLayout.BOUNCE_BYTES);

    /** The last few numbers are kept for the calls that free things. */
    synchronized Call take(short type, boolean frees) {
        if (calls.size() - idle.size() >= (frees ? Limits.MAX_REQUESTS : ORDINARY_CALLS)) {
            throw new CommJobException(
                    Reason.LIMIT, "This session has reached its limit of " + ORDINARY_CALLS + " calls under way.");
        }
        Call call = idle.pollLast();
        if (call == null) {
            call = new Call(calls.size());
            calls.add(call);
        }
        call.reset(type);
        return call;
    }

    synchronized void giveBack(Call call) {
        call.input.clear(bounce, !call.quarantined);
        call.output.clear(bounce, !call.quarantined);
        call.request = null;
        idle.addLast(call);
    }

    synchronized long takeBounce(long bytes) {
        return bounce.allocate(bytes);
    }

    synchronized Call numbered(int number) {
        return calls.get(number);
    }

    synchronized List<Call> pending() {
        return calls.stream().filter(call -> call.pending).toList();
    }
}
