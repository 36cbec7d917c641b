package io.commjob.engine;

import io.commjob.channel.Errors;
import io.commjob.channel.Limits;
import java.util.List;
import java.util.Objects;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** The initiator's side of a communicator's one-sided transfers: gets holds on regions, and gives them up. */
final class Holds {
    private final Parts parts;
    private final Context context;
    private final Long2ObjectHashMap<Hold> byId = new Long2ObjectHashMap<>();
    private final Chain<Call> attaching = new Chain<>();

    Holds(Parts parts, Context context) {
        this.parts = parts;
        this.context = context;
    }

    static Failure stale(long handle, Context context) {
        return new Failure(
                Errors.CLOSED,
                "The handle " + handle + " names no region on " + context.name
                        + ": it has been revoked, or is of another communicator or attempt.");
    }

    void attach(Call call, long handle) {
        LocalRank rank = call.member.local;
        if (rank.holds >= Limits.MAX_ATTACHMENTS) {
            call.fail(new Failure(
                    Errors.LIMIT,
                    "This rank is attached to " + Limits.MAX_ATTACHMENTS + " regions, which is the limit."));
            return;
        }
        rank.holds++;
        Hold hold = new Hold(parts, parts.transfers.newId(), handle, call.member, call.peer);
        byId.put(hold.id, hold);
        call.sequence = hold.id;
        attaching.add(call);
        Frame frame = parts.links.compose(Frame.Type.HOLD, context.id, hold.id);
        frame.value = handle;
        frame.source = call.member.rank;
        parts.links.send(hold.pod(), frame);
    }

    Hold find(Member member, long id) throws Refusal {
        Hold hold = byId.get(id);
        if (hold == null || hold.member != member || !hold.isAttached()) {
            throw new Refusal(Errors.CLOSED, "The remote region has been closed, or is not of this communicator.");
        }
        return hold;
    }

    /** Takes a put, a get or a flush that has passed its checks. */
    void submit(Call call, long id, boolean last) {
        Hold hold = Objects.requireNonNull(byId.get(id));
        hold.submit(call);
        if (last) {
            hold.detach();
        }
    }

    void onFrame(Frame frame) {
        Hold hold = byId.get(frame.sequence);
        if (hold == null) {
            // It let go before the recall came.
            return;
        }
        if (frame.type == Frame.Type.RECALL) {
            hold.close();
            return;
        }
        Call call = Objects.requireNonNull(attaching.first());
        while (call.sequence != hold.id) {
            call = Objects.requireNonNull(call.next);
        }
        attaching.remove(call);
        if (frame.value < 0) {
            forget(hold);
            call.fail(stale(hold.handle, context));
            return;
        }
        hold.bytes = frame.value;
        hold.typeCode = frame.signature.typeCode;
        call.resultBytes = hold.bytes;
        call.signature.typeCode = hold.typeCode;
        call.succeed();
    }

    /** Lets go of a member's idle holds, and returns a call of it that is still under way, if there is one. */
    @Nullable
    Call onLeave(Member member) {
        for (Call call = attaching.first(); call != null; call = call.next) {
            if (call.member == member) {
                return call;
            }
        }
        for (Hold hold : List.copyOf(byId.values())) {
            if (hold.member == member) {
                if (hold.unfinished() != null) {
                    return hold.unfinished();
                }
                hold.detach();
            }
        }
        return null;
    }

    void failAll(Failure cause) {
        for (Call call = attaching.poll(); call != null; call = attaching.poll()) {
            call.fail(cause);
        }
        for (Hold hold : List.copyOf(byId.values())) {
            hold.failAll(cause);
            context.tell(hold.pod(), cause);
            forget(hold);
        }
    }

    /** Returns whether a call waits. */
    boolean tick() {
        for (Call call = attaching.first(); call != null; call = call.next) {
            if (parts.nowNs - call.submittedNs >= call.timeoutNs) {
                context.fail(new Failure(
                        Errors.TIMEOUT,
                        call.timedOut() + " waiting for the sidecar of " + parts.job.describe(call.jobPeer()) + ".",
                        call.jobPeer()));
                return false;
            }
        }
        return !attaching.isEmpty();
    }

    void forget(Hold hold) {
        byId.remove(hold.id);
        hold.member.local.holds--;
    }
}
