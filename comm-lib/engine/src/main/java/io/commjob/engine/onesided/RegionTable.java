package io.commjob.engine.onesided;

import io.commjob.channel.Errors;
import io.commjob.channel.Limits;
import io.commjob.channel.Submission;
import io.commjob.engine.base.Failure;
import io.commjob.engine.base.Refusal;
import io.commjob.engine.call.Call;
import io.commjob.engine.call.Communicator;
import io.commjob.engine.call.Member;
import io.commjob.engine.channel.ClientSession;
import io.commjob.engine.channel.Descriptor;
import io.commjob.engine.link.Frame;
import io.commjob.engine.link.FrameType;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** The target's side of a communicator's one-sided calls: exposes regions, accepts attachments, and revokes regions. */
public final class RegionTable {
    /** A handle has the owner's rank in these low bits. The rest is random, so a stale handle matches no region. */
    static final int RANK_BITS = 16;

    private final Communicator communicator;
    private final OneSidedResources resources;
    private final Long2ObjectHashMap<Region> byHandle = new Long2ObjectHashMap<>();

    public RegionTable(Communicator communicator, OneSidedResources resources) {
        this.communicator = communicator;
        this.resources = resources;
    }

    /** Returns the new region's handle. */
    public long expose(ClientSession session, Member owner, Descriptor descriptor) throws Refusal {
        if (communicator.failure != null) {
            throw new Refusal(communicator.failure);
        }
        if (descriptor.operandField(Submission.INPUT_AT, Submission.OPERAND_LEASE_AT) <= Submission.BOUNCE) {
            throw Refusal.invalid("Only a buffer in the arena can be exposed: allocate it from the session.");
        }
        if (resources.regionsOf(owner.local).size() >= Limits.MAX_REGIONS) {
            throw new Refusal(
                    Errors.LIMIT, "This rank exposes " + Limits.MAX_REGIONS + " regions, which is the limit.");
        }
        long handle;
        do {
            handle = ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE >> RANK_BITS) << RANK_BITS | owner.rank;
        } while (byHandle.containsKey(handle));
        Region region = new Region(this, handle, owner, descriptor.element());
        region.memory.bind(descriptor, session);
        byHandle.put(handle, region);
        resources.regionsOf(owner.local).add(region);
        return handle;
    }

    public void revoke(Call call, long handle) {
        Region region = byHandle.get(handle);
        if (region == null) {
            call.succeed();
        } else if (region.owner != call.member || region.revoke != null) {
            call.fail(new Failure(Errors.INVALID_ARGUMENT, "Only its owner revokes a region, and only once."));
        } else {
            region.revoke = call;
            call.onTimeout = _ -> call.timeOut("the transfers of ", (int) region.attachments.minValue());
            startRevoke(region);
        }
    }

    /** Refuses new attachments, and asks each attached rank's sidecar to detach once its transfers have ended. */
    void startRevoke(Region region) {
        if (!region.revoking) {
            region.revoking = true;
            region.attachments.forEachLong((id, rank) -> communicator.links.send(
                    communicator.job.podOf((int) rank), communicator.compose(FrameType.REVOKE, id)));
        }
        dropIfDetached(region);
    }

    /** For a region that has an attachment, and so still exists. */
    Region get(long handle) {
        return Objects.requireNonNull(byHandle.get(handle));
    }

    public void onFrame(Frame frame) {
        Region region = byHandle.get(frame.value);
        if (frame.type == FrameType.ATTACH) {
            onAttach(region, frame);
        } else if (region == null) {
            // It was dropped when the communicator failed, and its attached ranks have been told.
            return;
        } else if (frame.type == FrameType.ACCESS) {
            resources.pool.acquire().serve(region, frame);
        } else {
            region.attachments.remove(frame.sequence);
            dropIfDetached(region);
        }
    }

    public void onLeave(Member member) {
        for (Region region : all()) {
            if (region.owner == member) {
                failRevoke(region, new Failure(Errors.CLOSED, "The communicator has been closed."));
                startRevoke(region);
            }
        }
    }

    /** Transfers in flight have their own pin on the memory, so the regions can go at once. */
    public void failAll(Failure cause) {
        for (Region region : all()) {
            failRevoke(region, cause);
            region.attachments.forEachLong(
                    (_, rank) -> communicator.sendFailure(communicator.job.podOf((int) rank), cause));
            drop(region);
        }
    }

    public boolean isEmpty() {
        return byHandle.isEmpty();
    }

    private void onAttach(@Nullable Region region, Frame request) {
        Frame answer = communicator.compose(FrameType.ATTACHED, request.sequence);
        answer.value = -1;
        if (region != null && !region.revoking) {
            region.attachments.put(request.sequence, communicator.jobRank(request.source));
            answer.value = region.memory.bytes;
            answer.signature.typeCode = region.typeCode;
        }
        communicator.links.send(request.pod, answer);
    }

    private void dropIfDetached(Region region) {
        if (region.revoking && region.attachments.isEmpty()) {
            drop(region);
            if (region.revoke != null) {
                region.revoke.succeed();
            }
        }
    }

    private void drop(Region region) {
        byHandle.remove(region.handle);
        resources.regionsOf(region.owner.local).remove(region);
        region.memory.clear();
    }

    private void failRevoke(Region region, Failure cause) {
        if (region.revoke != null) {
            region.revoke.fail(cause);
            region.revoke = null;
        }
    }

    private List<Region> all() {
        return List.copyOf(byHandle.values());
    }
}
