package io.commjob.engine;

import io.commjob.channel.Submission;
import io.commjob.engine.base.Failure;
import io.commjob.engine.base.IntrusiveQueue;
import io.commjob.engine.base.Refusal;
import io.commjob.engine.call.Call;
import io.commjob.engine.call.Communicator;
import io.commjob.engine.call.CommunicatorIdentity;
import io.commjob.engine.call.Member;
import io.commjob.engine.channel.Descriptor;
import io.commjob.engine.collective.CollectiveArguments;
import io.commjob.engine.collective.CollectiveMonitor;
import io.commjob.engine.collective.CollectiveQueue;
import io.commjob.engine.link.Frame;
import io.commjob.engine.message.MessageArguments;
import io.commjob.engine.message.MessageMonitor;
import io.commjob.engine.message.PointToPoint;
import io.commjob.engine.onesided.AttachmentTable;
import io.commjob.engine.onesided.OneSidedArguments;
import io.commjob.engine.onesided.OneSidedResources;
import io.commjob.engine.onesided.RegionTable;
import io.commjob.engine.pipeline.PipelineTable;

/** Hands one communicator's calls and frames to the kind of call that they belong to. The kinds do not know each other. */
final class CommunicatorRouter {
    final Communicator communicator;
    final CollectiveMonitor collectiveMonitor;
    final PointToPoint messages;
    final RegionTable regions;

    private final CollectiveQueue collectives;
    private final MessageMonitor messageMonitor;
    private final AttachmentTable attachments;
    private final PipelineTable pipelines;

    /** Messages that have arrived before any rank of this pod has created the communicator. */
    private final IntrusiveQueue<Frame> earlyMessages = new IntrusiveQueue<>();

    CommunicatorRouter(
            Communicator communicator,
            CollectiveQueue collectives,
            CollectiveMonitor collectiveMonitor,
            PointToPoint messages,
            OneSidedResources oneSided,
            PipelineTable pipelines) {
        this.communicator = communicator;
        this.collectives = collectives;
        this.collectiveMonitor = collectiveMonitor;
        this.messages = messages;
        this.pipelines = pipelines;
        messageMonitor = new MessageMonitor(communicator, messages);
        regions = new RegionTable(communicator, oneSided);
        attachments = new AttachmentTable(communicator, regions, oneSided);
        communicator.onFailure(this::failAll);
    }

    void bind(CommunicatorIdentity identity) {
        communicator.bind(identity);
        replayEarlyMessages();
    }

    /** Checks a call's arguments and fills them in. */
    void readArguments(Call call, Descriptor descriptor) throws Refusal {
        switch (descriptor.type) {
            case Submission.COLLECTIVE -> CollectiveArguments.bind(call, descriptor);
            case Submission.SEND, Submission.RECEIVE, Submission.PROBE -> MessageArguments.bind(call, descriptor);
            default -> OneSidedArguments.bind(call, descriptor, attachments);
        }
    }

    void submit(Call call, Descriptor descriptor) {
        if (communicator.failure != null) {
            call.fail(communicator.failure);
            return;
        }
        switch (descriptor.type) {
            case Submission.COLLECTIVE -> collectives.submit(call);
            case Submission.SEND -> messages.send(call);
            case Submission.RECEIVE, Submission.PROBE ->
                messages.receive(call, descriptor.has(Submission.FLAG_NO_WAIT));
            case Submission.ATTACH -> attachments.attach(call, descriptor.value());
            case Submission.REVOKE -> regions.revoke(call, descriptor.value());
            default -> attachments.submit(call, descriptor.value(), descriptor.type == Submission.DETACH);
        }
    }

    void onFrame(Frame frame) {
        if (communicator.failure != null) {
            communicator.rejectFrame(frame);
            return;
        }
        switch (frame.type) {
            case DATA, GRANT_REQUEST, GRANT, PUT_ACK -> {
                if (frame.sequence < 0) {
                    pipelines.onTransferFrame(frame);
                } else {
                    collectives.onFrame(frame);
                }
            }
            case TURN_QUERY -> {
                if (frame.sequence < communicator.collectiveSequence) {
                    pipelines.turns.onQuery(frame);
                } else {
                    collectives.onFrame(frame);
                }
            }
            case ABORT -> collectives.onAbort(frame);
            case STALL_QUERY -> collectiveMonitor.onStallQuery(frame);
            case WATCH_RANK, RANK_GONE, PROGRESS -> messageMonitor.onFrame(frame);
            case ATTACH, ACCESS, DETACH -> regions.onFrame(frame);
            case ATTACHED, REVOKE -> attachments.onFrame(frame);
            default -> {
                if (communicator.isBound()) {
                    messages.onFrame(communicator, frame);
                } else {
                    earlyMessages.add(communicator.links.retain(frame));
                }
            }
        }
    }

    /** Ends the member's calls that no other rank depends on. */
    void leave(Member member, String how) {
        member.left = how;
        messages.onLeave(member);
        regions.onLeave(member);
        attachments.onLeave(member);
    }

    /** Looks into slow calls, and returns whether a collective waits, here or at a pod that has asked. */
    boolean tick() {
        boolean waits = communicator.failure == null && collectiveMonitor.tick();
        if (communicator.failure == null) {
            messageMonitor.tick();
        }
        return waits;
    }

    /** Sends the last answers that it owes, and releases the frames that it still has. */
    void close() {
        tick();
        collectives.dropEarlyFrames();
    }

    private void failAll(Failure cause) {
        pipelines.failAll(communicator, cause);
        collectives.failAll(cause);
        collectiveMonitor.onFailure(cause);
        regions.failAll(cause);
        attachments.failAll(cause);
        communicator.members.forEach(member -> messages.failAll(member, cause));
        replayEarlyMessages();
    }

    private void replayEarlyMessages() {
        for (Frame frame = earlyMessages.poll(); frame != null; frame = earlyMessages.poll()) {
            onFrame(frame);
            communicator.links.release(frame);
        }
    }
}
