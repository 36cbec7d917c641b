package io.commjob.engine.onesided;

import io.commjob.channel.Errors;
import io.commjob.channel.Limits;
import io.commjob.engine.base.Failure;
import io.commjob.engine.base.IntrusiveQueue;
import io.commjob.engine.base.Refusal;
import io.commjob.engine.call.Call;
import io.commjob.engine.call.Communicator;
import io.commjob.engine.call.Member;
import io.commjob.engine.link.Frame;
import io.commjob.engine.link.FrameType;
import io.commjob.engine.link.Links;
import java.util.List;
import java.util.Objects;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** The origin's side of a communicator's one-sided calls: attaches to regions, and hands each call to its attachment. */
public final class AttachmentTable {
    final RegionTable regions;
    final OneSidedResources resources;

    private final Communicator communicator;
    private final Links links;
    private final Long2ObjectHashMap<RegionAttachment> byId = new Long2ObjectHashMap<>();
    private final IntrusiveQueue<Call> attaching = new IntrusiveQueue<>();

    public AttachmentTable(Communicator communicator, RegionTable regions, OneSidedResources resources, Links links) {
        this.communicator = communicator;
        this.regions = regions;
        this.resources = resources;
        this.links = links;
    }

    Failure unknownHandle(long handle) {
        return new Failure(
                Errors.CLOSED,
                "The handle " + handle + " names no region on " + communicator.name
                        + ": it has been revoked, or is of another communicator or attempt.");
    }

    public void attach(Call call, long handle) {
        if (call.member.local.regionAttachments >= Limits.MAX_ATTACHMENTS) {
            String text = "This rank is attached to " + Limits.MAX_ATTACHMENTS + " regions, which is the limit.";
            call.fail(new Failure(Errors.LIMIT, text));
            return;
        }
        call.member.local.regionAttachments++;
        call.sequence = resources.pipelines.newTransferId();
        RegionAttachment attachment = new RegionAttachment(this, call.sequence, handle, call.member, call.peer);
        byId.put(attachment.id, attachment);
        attaching.add(call);
        send(FrameType.ATTACH, attachment);
    }

    RegionAttachment find(Member member, long id) throws Refusal {
        RegionAttachment attachment = byId.get(id);
        if (attachment == null || attachment.member != member || !attachment.isAttached()) {
            throw new Refusal(Errors.CLOSED, "The remote region has been closed, or is not of this communicator.");
        }
        return attachment;
    }

    /** Takes a put, a get or a flush that has passed its checks. */
    public void submit(Call call, long id, boolean thenDetach) {
        RegionAttachment attachment = Objects.requireNonNull(byId.get(id));
        attachment.submit(call);
        if (thenDetach) {
            attachment.detach();
        }
    }

    public void onFrame(Frame frame) {
        RegionAttachment attachment = byId.get(frame.sequence);
        if (attachment == null) {
            // It detached before the revoke arrived.
            return;
        }
        if (frame.type == FrameType.REVOKE) {
            attachment.close();
            return;
        }
        Call call = Objects.requireNonNull(attaching.first());
        while (call.sequence != attachment.id) {
            call = Objects.requireNonNull(call.next);
        }
        attaching.remove(call);
        if (frame.value < 0) {
            remove(attachment);
            call.fail(unknownHandle(attachment.handle));
            return;
        }
        attachment.bytes = frame.value;
        attachment.typeCode = frame.signature.typeCode;
        call.resultBytes = attachment.bytes;
        call.signature.typeCode = attachment.typeCode;
        call.succeed();
    }

    /** Ends a member's idle attachments, and returns one of its calls that is still pending, if there is one. */
    @Nullable
    public Call onLeave(Member member) {
        for (Call call = attaching.first(); call != null; call = call.next) {
            if (call.member == member) {
                return call;
            }
        }
        for (RegionAttachment attachment : List.copyOf(byId.values())) {
            if (attachment.member == member) {
                if (!attachment.started.isEmpty()) {
                    return attachment.started.first();
                }
                attachment.detach();
            }
        }
        return null;
    }

    public void failAll(Failure cause) {
        for (Call call = attaching.poll(); call != null; call = attaching.poll()) {
            call.fail(cause);
        }
        for (RegionAttachment attachment : List.copyOf(byId.values())) {
            attachment.failAll(cause);
            communicator.sendFailure(attachment.pod(), cause);
            remove(attachment);
        }
    }

    /** Returns whether a call waits. */
    public boolean tick() {
        for (Call call = attaching.first(); call != null; call = call.next) {
            if (call.waitedNs() >= call.timeoutNs) {
                call.timeOut("the sidecar of ", call.jobPeer());
                return false;
            }
        }
        return !attaching.isEmpty();
    }

    /** Sends an ATTACH or a DETACH to the region's pod. */
    void send(FrameType type, RegionAttachment attachment) {
        Frame frame = links.compose(type, communicator.id, attachment.id);
        frame.value = attachment.handle;
        frame.source = attachment.member.rank;
        links.send(attachment.pod(), frame);
    }

    void remove(RegionAttachment attachment) {
        byId.remove(attachment.id);
        attachment.member.local.regionAttachments--;
    }
}
