package io.commjob.engine.message;

import io.commjob.channel.Errors;
import io.commjob.engine.base.Failure;
import io.commjob.engine.base.IntrusiveQueue;
import io.commjob.engine.call.Call;
import io.commjob.engine.call.Communicator;
import io.commjob.engine.call.Member;
import io.commjob.engine.link.Frame;
import io.commjob.engine.link.FrameType;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/**
 * Ends a communicator's sends and receives that will never match. When one is slow, this pod asks to be told once the
 * peer has exited or left. The answer arrives after the peer's last message, so no message is lost to it. It also
 * tells senders that their queue is moving, which they cannot see while eager messages are ahead of theirs.
 */
public final class MessageMonitor {
    /** Another pod's request to hear when a rank of this pod is gone. */
    private record Watch(int pod, int rank, int jobRank) {}

    private final Communicator communicator;
    private final PointToPoint messages;
    private final BitSet watchedPeers = new BitSet(0);
    private final List<Watch> watches = new ArrayList<>();

    public MessageMonitor(Communicator communicator, PointToPoint messages) {
        this.communicator = communicator;
        this.messages = messages;
    }

    public void onFrame(Frame frame) {
        if (frame.type == FrameType.WATCH_RANK) {
            watches.add(new Watch(frame.pod, frame.source, frame.tag));
            return;
        }
        if (frame.type == FrameType.PROGRESS) {
            if (communicator.isBound()) {
                messages.onProgress(communicator.member(frame.source), frame.destination);
            }
            return;
        }
        communicator.departures.put(frame.source, frame.failure().text());
        for (Member member : communicator.members) {
            messages.failIfPeerGone(member.receives);
            messages.failIfPeerGone(member.offers);
        }
    }

    /** Answers the watches of ranks that are gone, and asks to watch the peers of slow calls. */
    public void tick() {
        for (int i = watches.size() - 1; i >= 0; i--) {
            Watch watch = watches.get(i);
            String how = communicator.howGone(watch.jobRank);
            if (how != null) {
                Frame frame = communicator.compose(FrameType.RANK_GONE, 0);
                frame.source = watch.rank;
                communicator.links.send(watch.pod, frame, new Failure(Errors.PEER_GONE, how, watch.jobRank));
                watches.remove(i);
            }
        }
        for (int i = 0; i < communicator.members.size(); i++) {
            watchSlowPeers(communicator.members.get(i).receives);
            watchSlowPeers(communicator.members.get(i).offers);
            tellSenders(communicator.members.get(i));
        }
    }

    private void tellSenders(Member receiver) {
        BitSet senders = receiver.sendersToTell;
        if (receiver.tookFromAnySender) {
            receiver.tookFromAnySender = false;
            for (Frame message = receiver.messages.first(); message != null; message = message.next) {
                if (message.type == FrameType.OFFER) {
                    senders.set(message.source);
                }
            }
        }
        for (int sender = senders.nextSetBit(0); sender >= 0; sender = senders.nextSetBit(sender + 1)) {
            Frame frame = communicator.compose(FrameType.PROGRESS, 0);
            frame.source = sender;
            frame.destination = receiver.rank;
            communicator.links.send(communicator.jobPodOf(sender), frame);
        }
        senders.clear();
    }

    private void watchSlowPeers(IntrusiveQueue<Call> calls) {
        for (Call call = calls.first(); call != null; call = call.next) {
            if (call.waitedNs() >= Call.SLOW_AFTER_NS && call.peer >= 0 && !watchedPeers.get(call.peer)) {
                watchedPeers.set(call.peer);
                Frame frame = communicator.compose(FrameType.WATCH_RANK, 0);
                frame.source = call.peer;
                frame.tag = call.jobPeer();
                communicator.links.send(communicator.jobPodOf(call.peer), frame);
            }
        }
    }
}
