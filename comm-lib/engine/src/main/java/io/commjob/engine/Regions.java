package io.commjob.engine;

import io.commjob.channel.Errors;
import io.commjob.channel.Limits;
import io.commjob.channel.Submission;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** The target's side of a communicator's one-sided transfers: exposes regions, grants holds on them and recalls those. */
final class Regions {
    /** A handle is the owner's rank in these low bits, under random ones: one of another attempt fits nothing. */
    static final int RANK_BITS = 16;

    private final Parts parts;
    private final Context context;
    private final Long2ObjectHashMap<Region> byHandle = new Long2ObjectHashMap<>();
    private final Chain<Call> revokes = new Chain<>();

    Regions(Parts parts, Context context) {
        this.parts = parts;
        this.context = context;
    }

    long expose(ClientSession session, Member owner, Descriptor descriptor) throws Refusal {
        if (context.failure != null) {
            throw new Refusal(context.failure);
        }
        if (descriptor.operandField(Submission.INPUT_AT, Submission.OPERAND_LEASE_AT) <= Submission.BOUNCE) {
            throw Refusal.invalid("Only a buffer in the arena can be exposed: allocate it from the session.");
        }
        if (owner.local.regions.size() >= Limits.MAX_REGIONS) {
            throw new Refusal(
                    Errors.LIMIT, "This rank exposes " + Limits.MAX_REGIONS + " regions, which is the limit.");
        }
        int typeCode = descriptor.element();
        Operand memory = new Operand();
        memory.bind(descriptor, Submission.INPUT_AT, session);
        long handle;
        do {
            handle = ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE >> RANK_BITS) << RANK_BITS | owner.rank;
        } while (byHandle.containsKey(handle));
        Region region = new Region(handle, session, owner, memory, typeCode);
        byHandle.put(handle, region);
        owner.local.regions.add(region);
        return handle;
    }

    void revoke(Call call, long handle) {
        Region region = byHandle.get(handle);
        if (region == null) {
            call.succeed();
        } else if (region.owner != call.member || region.revoke != null) {
            call.fail(new Failure(Errors.INVALID_ARGUMENT, "Only its owner revokes a region, and only once."));
        } else {
            region.revoke = call;
            call.sequence = handle;
            revokes.add(call);
            recall(region);
        }
    }

    /** Takes no new holds, and has the holders finish what they have begun. */
    void recall(Region region) {
        if (!region.recalled) {
            region.recalled = true;
            region.holders.forEachLong((hold, rank) -> parts.links.send(
                    parts.job.podOf((int) rank), parts.links.compose(Frame.Type.RECALL, context.id, hold)));
        }
        dropIfFree(region);
    }

    /** For a region that is held, and so is still here. */
    Region held(long handle) {
        return Objects.requireNonNull(byHandle.get(handle));
    }

    void onFrame(Frame frame) {
        Region region = byHandle.get(frame.value);
        if (frame.type == Frame.Type.HOLD) {
            grant(region, frame);
        } else if (region == null) {
            // It went with a failure of the communicator, which its holders have been told of.
            return;
        } else if (frame.type == Frame.Type.ACCESS) {
            parts.accesses.take().serve(region, frame);
        } else {
            region.holders.remove(frame.sequence);
            dropIfFree(region);
        }
    }

    void onLeave(Member member) {
        for (Region region : all()) {
            if (region.owner == member) {
                failRevoke(region, new Failure(Errors.CLOSED, "The communicator has been closed."));
                recall(region);
            }
        }
    }

    /** Transfers that are under way pin the memory by themselves. */
    void failAll(Failure cause) {
        for (Region region : all()) {
            failRevoke(region, cause);
            region.holders.forEachLong((_, rank) -> context.tell(parts.job.podOf((int) rank), cause));
            drop(region);
        }
    }

    boolean isEmpty() {
        return byHandle.isEmpty();
    }

    /** Returns whether a call waits. */
    boolean tick() {
        for (Call call = revokes.first(); call != null; call = call.next) {
            if (parts.nowNs - call.submittedNs >= call.timeoutNs) {
                int holder = (int) held(call.sequence).holders.minValue();
                context.fail(new Failure(
                        Errors.TIMEOUT,
                        call.timedOut() + " waiting for the transfers of " + parts.job.describe(holder) + ".",
                        holder));
                return false;
            }
        }
        return !revokes.isEmpty();
    }

    private void grant(@Nullable Region region, Frame request) {
        Frame answer = parts.links.compose(Frame.Type.HELD, context.id, request.sequence);
        answer.value = -1;
        if (region != null && !region.recalled) {
            region.holders.put(request.sequence, context.jobRank(request.source));
            answer.value = region.memory.bytes;
            answer.signature.typeCode = region.typeCode;
        }
        parts.links.send(request.pod, answer);
    }

    private void dropIfFree(Region region) {
        if (region.recalled && region.holders.isEmpty()) {
            drop(region);
            if (region.revoke != null) {
                revokes.remove(region.revoke);
                region.revoke.succeed();
            }
        }
    }

    private void drop(Region region) {
        byHandle.remove(region.handle);
        region.owner.local.regions.remove(region);
        region.memory.clear();
    }

    private void failRevoke(Region region, Failure cause) {
        if (region.revoke != null) {
            revokes.remove(region.revoke);
            region.revoke.fail(cause);
            region.revoke = null;
        }
    }

    private List<Region> all() {
        return List.copyOf(byHandle.values());
    }
}
