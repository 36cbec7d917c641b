package io.commjob.engine;

import io.commjob.engine.api.EngineSnapshot;
import io.commjob.engine.api.Membership;
import io.commjob.engine.api.Transport;
import io.commjob.engine.memory.NativePool;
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
 * receiver is done with it; so what a fast sender can make a slow receiver hold is bounded.
 */
final class Links {
    private static final long FRAME_TAG = 0;
    private static final int INBOXES = 8;
    private static final int FRAME_BYTES = Frame.HEADER_BYTES + Frame.EAGER_BYTES;
    private static final int ALL_CREDIT = 32 << 20;
    private static final int MOST_CREDIT = 1 << 20;

    /** The state of one pod's link. */
    private static final class Peer {
        int credit;
        int owed;
        int nextSent;
        int nextExpected;
        long bytesSent;
        long bytesReceived;
        final Int2ObjectHashMap<Frame> early = new Int2ObjectHashMap<>();
    }

    private final Transport transport;
    private final NativePool memory;
    private final int self;
    private final int window;
    private final @Nullable Peer[] peers;
    private final Neighbours neighbours;
    private final Consumer<Frame> receiver;
    private final Transport.PeerListener failures;
    private final Frame outgoing = new Frame();
    private final Chain<Frame> toSelf = new Chain<>();
    private final Pool<Frame> frames = new Pool<>(1024, Frame::new);
    private final Pool<Departure> departures = new Pool<>(1024, Departure::new);
    private long lastTag = FRAME_TAG;

    /** The receiver borrows each frame, and calls {@link #keep} to have it for longer. */
    Links(
            Transport transport,
            NativePool memory,
            Membership membership,
            Consumer<Frame> receiver,
            Transport.PeerListener failures) {
        this.transport = transport;
        this.memory = memory;
        this.receiver = receiver;
        this.failures = failures;
        self = membership.self();
        neighbours = new Neighbours(membership);
        peers = new Peer[membership.pods().size()];
        window = Math.min(MOST_CREDIT, ALL_CREDIT / peers.length);
    }

    void listen() {
        for (int i = 0; i < INBOXES && peers.length > 1; i++) {
            new Inbox().post();
        }
    }

    /** Returns 0 if there was nothing to do. */
    int poll() {
        int work = peers.length > 1 ? transport.progress() : 0;
        for (Frame frame = toSelf.poll(); frame != null; frame = toSelf.poll()) {
            deliver(peer(self), frame);
            work++;
        }
        return work;
    }

    /** The one outgoing frame, emptied. Fill it in and send it before doing anything else. */
    Frame compose(Frame.Type type, long context, long sequence) {
        outgoing.type = type;
        outgoing.context = context;
        outgoing.sequence = sequence;
        outgoing.signature.clear();
        return outgoing;
    }

    /** Takes the credit for a payload, if it is small and there is enough. */
    boolean takeCredit(int pod, long bytes) {
        Peer peer = peer(pod);
        if (bytes > Frame.EAGER_BYTES || peer.credit < Frame.costOf((int) bytes)) {
            return false;
        }
        peer.credit -= Frame.costOf((int) bytes);
        return true;
    }

    void send(int pod, Frame frame) {
        send(pod, frame, 0, 0);
    }

    /** The payload's memory is free again on return. */
    void send(int pod, Frame frame, long payload, int bytes) {
        long address = memory.allocate(Frame.HEADER_BYTES + bytes);
        Native.copy(address + Frame.HEADER_BYTES, payload, bytes);
        depart(pod, frame, address, Frame.HEADER_BYTES + bytes);
    }

    void send(int pod, Frame frame, byte[] payload) {
        long address = memory.allocate(Frame.HEADER_BYTES + payload.length);
        Native.MEMORY.asSlice(address + Frame.HEADER_BYTES).copyFrom(MemorySegment.ofArray(payload));
        depart(pod, frame, address, Frame.HEADER_BYTES + payload.length);
    }

    void send(int pod, Frame frame, long[] payload, int count) {
        int bytes = Frame.HEADER_BYTES + count * Long.BYTES;
        long address = memory.allocate(bytes);
        MemorySegment.copy(payload, 0, Native.MEMORY, ValueLayout.JAVA_LONG, address + Frame.HEADER_BYTES, count);
        depart(pod, frame, address, bytes);
    }

    void send(int pod, Frame frame, Failure failure) {
        frame.value = failure.error();
        frame.key = failure.culprit();
        send(pod, frame, failure.encodedText());
    }

    /** Starts to receive a large payload, and returns the tag to grant. */
    long expect(int pod, long address, long bytes, Transport.Completion completion) {
        peer(pod).bytesReceived += bytes;
        transport.receive(++lastTag, address, bytes, completion);
        return lastTag;
    }

    /** Sends a granted payload; true means that it is done already. */
    boolean sendGranted(int pod, long tag, long address, long bytes, Transport.Completion completion) {
        peer(pod).bytesSent += bytes;
        return transport.send(pod, tag, address, bytes, completion);
    }

    /** Answers a grant with nothing, which frees the buffer behind it: a transport cannot cancel a receive. */
    void decline(Frame grant) {
        transmit(grant.pod, grant.value, memory.allocate(0), 0);
    }

    void broke(int pod, String reason) {
        failures.peerFailed(pod, reason);
    }

    Frame keep(Frame frame) {
        frame.holders++;
        if (!frame.ownsPayload) {
            long payload = memory.allocate(Frame.HEADER_BYTES + frame.payloadBytes) + Frame.HEADER_BYTES;
            Native.copy(payload, frame.payload, frame.payloadBytes);
            frame.payload = payload;
            frame.ownsPayload = true;
        }
        return frame;
    }

    void release(Frame frame) {
        if (--frame.holders > 0) {
            return;
        }
        if (frame.ownsPayload) {
            memory.free(frame.payload - Frame.HEADER_BYTES, Frame.HEADER_BYTES + frame.payloadBytes);
        }
        Peer peer = peer(frame.pod);
        peer.owed += frame.cost();
        if (peer.owed >= window / 2) {
            send(frame.pod, compose(Frame.Type.CREDIT, 0, 0));
        }
        frames.giveBack(frame);
    }

    boolean hasFramesToSelf() {
        return !toSelf.isEmpty();
    }

    List<EngineSnapshot.Traffic> traffic() {
        List<EngineSnapshot.Traffic> traffic = new ArrayList<>();
        for (int pod = 0; pod < peers.length; pod++) {
            Peer peer = peers[pod];
            if (peer != null && pod != self) {
                traffic.add(new EngineSnapshot.Traffic(pod, peer.bytesSent, peer.bytesReceived));
            }
        }
        return traffic;
    }

    private void depart(int pod, Frame frame, long address, int bytes) {
        Peer peer = peer(pod);
        frame.pod = self;
        frame.number = peer.nextSent++;
        frame.credit = peer.owed;
        frame.core = neighbours.coreFor(pod);
        peer.owed = 0;
        frame.write(address);
        if (pod == self) {
            Frame arrived = frames.take();
            arrived.read(address, bytes);
            arrived.ownsPayload = true;
            toSelf.add(arrived);
        } else {
            peer.bytesSent += bytes;
            transmit(pod, FRAME_TAG, address, bytes);
        }
    }

    private void transmit(int pod, long tag, long address, int bytes) {
        Departure departure = departures.take();
        departure.pod = pod;
        departure.address = address;
        departure.length = bytes;
        if (transport.send(pod, tag, address, bytes, departure)) {
            departure.done(bytes);
        }
    }

    private void arrive(long address, int bytes) {
        Frame frame = frames.take();
        frame.read(address, bytes);
        neighbours.heard(frame.core);
        Peer peer = peer(frame.pod);
        peer.bytesReceived += bytes;
        if (frame.number != peer.nextExpected) {
            peer.early.put(frame.number, keep(frame));
            release(frame);
            return;
        }
        for (Frame next = frame; next != null; next = peer.early.remove(peer.nextExpected)) {
            deliver(peer, next);
        }
    }

    private void deliver(Peer peer, Frame frame) {
        peer.nextExpected++;
        peer.credit += frame.credit;
        if (frame.type != Frame.Type.CREDIT) {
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

    /** A buffer that always waits for the next frame. */
    private final class Inbox implements Transport.Completion {
        private final long address = memory.allocate(FRAME_BYTES);

        void post() {
            transport.receive(FRAME_TAG, address, FRAME_BYTES, this);
        }

        @Override
        public void done(long bytes) {
            arrive(address, (int) bytes);
            post();
        }

        @Override
        public void failed(String reason) {
            // A peer died halfway through a frame. The transport reports the peer.
            post();
        }
    }

    /** A frame on its way out. */
    private final class Departure implements Transport.Completion {
        int pod;
        long address;
        int length;

        @Override
        public void done(long bytes) {
            memory.free(address, length);
            departures.giveBack(this);
        }

        @Override
        public void failed(String reason) {
            int peer = pod;
            done(0);
            broke(peer, reason);
        }
    }
}
