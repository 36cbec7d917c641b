package io.commjob.engine.link;

import io.commjob.engine.api.EngineSnapshot;
import io.commjob.engine.api.Membership;
import io.commjob.engine.api.MemoryBudget;
import io.commjob.engine.api.Transport;
import io.commjob.engine.base.Failure;
import io.commjob.engine.base.IntrusiveQueue;
import io.commjob.engine.base.ObjectPool;
import io.commjob.engine.memory.FramePool;
import io.commjob.engine.system.Native;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.agrona.collections.Int2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Ordered frames to and from each pod, this one included. A frame with data needs credit, which comes back when its
 * receiver has released it. That limits the memory that a fast sender can take up at a slow receiver.
 */
public final class Links {
    private static final long FRAME_TAG = 0;
    private static final int RECEIVE_BUFFERS = 8;
    private static final int FRAME_BYTES = Frame.HEADER_BYTES + Frame.EAGER_BYTES;
    private static final int MAX_WINDOW_BYTES = 1 << 20;

    /** The state of one pod's link. */
    private static final class Peer {
        int credit;
        int creditToReturn;
        int nextSent;
        int nextExpected;
        long bytesSent;
        long bytesReceived;
        final Int2ObjectHashMap<Frame> outOfOrder = new Int2ObjectHashMap<>();
    }

    private final Transport transport;
    private final FramePool memory;
    private final int self;
    private final int window;
    private final @Nullable Peer[] peers;
    private final CoreAntiAffinity antiAffinity;
    private final Consumer<Frame> receiver;
    private final Transport.PeerListener failures;
    private final Frame outgoing = new Frame();
    private final IntrusiveQueue<Frame> toSelf = new IntrusiveQueue<>();
    private final ObjectPool<Frame> frames = new ObjectPool<>(1024, Frame::new);
    private final ObjectPool<PendingSend> sends = new ObjectPool<>(1024, PendingSend::new);
    private long lastTag = FRAME_TAG;

    /** The receiver borrows each frame, and calls {@link #retain} to keep it until {@link #release}. */
    public Links(
            Transport transport,
            FramePool memory,
            Membership membership,
            Consumer<Frame> receiver,
            Transport.PeerListener failures) {
        this.transport = transport;
        this.memory = memory;
        this.receiver = receiver;
        this.failures = failures;
        self = membership.self();
        antiAffinity = new CoreAntiAffinity(membership);
        peers = new Peer[membership.pods().size()];
        window = Math.min(MAX_WINDOW_BYTES, MemoryBudget.EAGER_BYTES / peers.length);
    }

    public void listen() {
        for (int i = 0; i < RECEIVE_BUFFERS && peers.length > 1; i++) {
            new ReceiveBuffer().post();
        }
    }

    /** Returns 0 if there was nothing to do. */
    public int poll() {
        int work = peers.length > 1 ? transport.progress() : 0;
        for (Frame frame = toSelf.poll(); frame != null; frame = toSelf.poll()) {
            deliver(peer(self), frame);
            work++;
        }
        return work;
    }

    /** Resets the one outgoing frame. Fill it in and send it before doing anything else. */
    public Frame compose(FrameType type, long communicator, long sequence) {
        outgoing.type = type;
        outgoing.communicator = communicator;
        outgoing.sequence = sequence;
        outgoing.signature.clear();
        return outgoing;
    }

    /** Takes the credit for a payload, if it is small and there is enough. */
    public boolean takeCredit(int pod, long bytes) {
        Peer peer = peer(pod);
        if (bytes > Frame.EAGER_BYTES || peer.credit < Frame.costOf((int) bytes)) {
            return false;
        }
        peer.credit -= Frame.costOf((int) bytes);
        return true;
    }

    public void send(int pod, Frame frame) {
        send(pod, frame, 0, 0);
    }

    /** The payload's memory is free again on return. */
    public void send(int pod, Frame frame, long payload, int bytes) {
        long address = memory.allocate(Frame.HEADER_BYTES + bytes);
        Native.copy(address + Frame.HEADER_BYTES, payload, bytes);
        post(pod, frame, address, Frame.HEADER_BYTES + bytes);
    }

    public void send(int pod, Frame frame, byte[] payload) {
        long address = memory.allocate(Frame.HEADER_BYTES + payload.length);
        Native.MEMORY.asSlice(address + Frame.HEADER_BYTES).copyFrom(MemorySegment.ofArray(payload));
        post(pod, frame, address, Frame.HEADER_BYTES + payload.length);
    }

    public void send(int pod, Frame frame, long[] payload, int count) {
        int bytes = Frame.HEADER_BYTES + count * Long.BYTES;
        long address = memory.allocate(bytes);
        MemorySegment.copy(payload, 0, Native.MEMORY, ValueLayout.JAVA_LONG, address + Frame.HEADER_BYTES, count);
        post(pod, frame, address, bytes);
    }

    public void send(int pod, Frame frame, Failure failure) {
        frame.value = failure.error();
        frame.key = failure.culprit();
        send(pod, frame, failure.encodedText());
    }

    /** Starts to receive a large payload, and returns the tag to grant. */
    public long expect(int pod, long address, long bytes, Transport.Completion completion) {
        peer(pod).bytesReceived += bytes;
        transport.receive(++lastTag, address, bytes, completion);
        return lastTag;
    }

    /** Sends a granted payload; true means that it is done already. */
    public boolean sendGranted(int pod, long tag, long address, long bytes, Transport.Completion completion) {
        peer(pod).bytesSent += bytes;
        return transport.send(pod, tag, address, bytes, completion);
    }

    /** Answers a grant with 0 bytes. That frees the receiver's buffer, since a transport cannot cancel a receive. */
    public void decline(Frame grant) {
        transmit(grant.pod, grant.value, memory.allocate(0), 0);
    }

    public void reportFailure(int pod, String reason) {
        failures.peerFailed(pod, reason);
    }

    public Frame retain(Frame frame) {
        frame.references++;
        if (!frame.ownsPayload) {
            long payload = memory.allocate(Frame.HEADER_BYTES + frame.payloadBytes) + Frame.HEADER_BYTES;
            Native.copy(payload, frame.payload, frame.payloadBytes);
            frame.payload = payload;
            frame.ownsPayload = true;
        }
        return frame;
    }

    public void release(Frame frame) {
        if (--frame.references > 0) {
            return;
        }
        if (frame.ownsPayload) {
            memory.free(frame.payload - Frame.HEADER_BYTES, Frame.HEADER_BYTES + frame.payloadBytes);
        }
        Peer peer = peer(frame.pod);
        peer.creditToReturn += frame.cost();
        if (peer.creditToReturn >= window / 2) {
            send(frame.pod, compose(FrameType.CREDIT, 0, 0));
        }
        frames.release(frame);
    }

    public boolean hasFramesToSelf() {
        return !toSelf.isEmpty();
    }

    public List<EngineSnapshot.Traffic> traffic() {
        List<EngineSnapshot.Traffic> traffic = new ArrayList<>();
        for (int pod = 0; pod < peers.length; pod++) {
            Peer peer = peers[pod];
            if (peer != null && pod != self) {
                traffic.add(new EngineSnapshot.Traffic(pod, peer.bytesSent, peer.bytesReceived));
            }
        }
        return traffic;
    }

    private void post(int pod, Frame frame, long address, int bytes) {
        Peer peer = peer(pod);
        frame.pod = self;
        frame.number = peer.nextSent++;
        frame.credit = peer.creditToReturn;
        frame.core = antiAffinity.coreFor(pod);
        peer.creditToReturn = 0;
        frame.write(address);
        if (pod == self) {
            Frame arrived = frames.acquire();
            arrived.read(address, bytes);
            arrived.ownsPayload = true;
            toSelf.add(arrived);
        } else {
            peer.bytesSent += bytes;
            transmit(pod, FRAME_TAG, address, bytes);
        }
    }

    private void transmit(int pod, long tag, long address, int bytes) {
        PendingSend send = sends.acquire();
        send.pod = pod;
        send.address = address;
        send.length = bytes;
        if (transport.send(pod, tag, address, bytes, send)) {
            send.done(bytes);
        }
    }

    private void onReceived(long address, int bytes) {
        Frame frame = frames.acquire();
        frame.read(address, bytes);
        antiAffinity.onSenderCore(frame.core);
        Peer peer = peer(frame.pod);
        peer.bytesReceived += bytes;
        if (frame.number != peer.nextExpected) {
            peer.outOfOrder.put(frame.number, retain(frame));
            release(frame);
            return;
        }
        for (Frame next = frame; next != null; next = peer.outOfOrder.remove(peer.nextExpected)) {
            deliver(peer, next);
        }
    }

    private void deliver(Peer peer, Frame frame) {
        peer.nextExpected++;
        peer.credit += frame.credit;
        if (frame.type != FrameType.CREDIT) {
            receiver.accept(frame);
        }
        release(frame);
    }

    private Peer peer(int pod) {
        Peer peer = peers[pod];
        if (peer == null) {
            peer = new Peer();
            peer.credit = window;
            peers[pod] = peer;
        }
        return peer;
    }

    /** A buffer that is always posted for the next frame. */
    private final class ReceiveBuffer implements Transport.Completion {
        private final long address = memory.allocate(FRAME_BYTES);

        void post() {
            transport.receive(FRAME_TAG, address, FRAME_BYTES, this);
        }

        @Override
        public void done(long bytes) {
            onReceived(address, (int) bytes);
            post();
        }

        @Override
        public void failed(String reason) {
            // A peer died halfway through a frame. The transport reports the peer.
            post();
        }
    }

    /** A frame that the transport has not finished sending. */
    private final class PendingSend implements Transport.Completion {
        int pod;
        long address;
        int length;

        @Override
        public void done(long bytes) {
            memory.free(address, length);
            sends.release(this);
        }

        @Override
        public void failed(String reason) {
            int peer = pod;
            done(0);
            reportFailure(peer, reason);
        }
    }
}
