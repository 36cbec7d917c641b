package io.commjob.engine.onesided;

import io.commjob.channel.Errors;
import io.commjob.channel.Limits;
import io.commjob.engine.base.Failure;
import io.commjob.engine.base.Refusal;
import io.commjob.engine.call.Call;
import io.commjob.engine.call.Communicator;
import io.commjob.engine.call.Member;
import io.commjob.engine.link.Frame;
import io.commjob.engine.link.FrameType;
import java.util.List;
import java.util.Objects;
import org.agrona.collections.Long2ObjectHashMap;

/** The origin's side of a communicator's one-sided calls: attaches to regions, and hands each call to its attachment. */
public final class AttachmentTable {
    final RegionTable regions;
    final OneSidedResources resources;

    private final Communicator communicator;
    private final Long2ObjectHashMap<RegionAttachment> byId = new Long2ObjectHashMap<>();

    public AttachmentTable(Communicator communicator, RegionTable regions, OneSidedResources resources) {
        this.communicator = communicator;
        this.regions = regions;
        this.resources = resources;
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
        attachment.started.add(call);
        call.onTimeout = _ -> call.timeOut("the sidecar of ", call.jobPeer());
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
        Call call = Objects.requireNonNull(attachment.started.poll());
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

    /** Ends a member's idle attachments. Any other has a pending call, which will fail the communicator. */
    public void onLeave(Member member) {
        for (RegionAttachment attachment : List.copyOf(byId.values())) {
            if (attachment.member == member && attachment.started.isEmpty()) {
                attachment.detach();
            }
        }
    }

    public void failAll(Failure cause) {
        for (RegionAttachment attachment : List.copyOf(byId.values())) {
            attachment.failAll(cause);
            communicator.sendFailure(attachment.pod(), cause);
            remove(attachment);
        }
    }

    /** Sends an ATTACH or a DETACH to the region's pod. */
    void send(FrameType type, RegionAttachment attachment) {
        Frame frame = communicator.compose(type, attachment.id);
        frame.value = attachment.handle;
        frame.source = attachment.member.rank;
        communicator.links.send(attachment.pod(), frame);
    }

    void remove(RegionAttachment attachment) {
        byId.remove(attachment.id);
        attachment.member.local.regionAttachments--;
    }
}
