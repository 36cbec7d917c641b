package io.commjob.ucx;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.commjob.engine.api.Lane;
import io.commjob.engine.api.Transport.Completion;
import io.commjob.engine.api.Transport.PeerListener;
import io.commjob.transport.AttemptKey;
import io.commjob.transport.Operation;
import io.commjob.transport.Operations;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.MemorySegment;
import java.security.MessageDigest;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.openucx.jucx.UcxException;
import org.openucx.jucx.ucp.UcpConnectionRequest;
import org.openucx.jucx.ucp.UcpEndpoint;
import org.openucx.jucx.ucp.UcpEndpointParams;
import org.openucx.jucx.ucp.UcpRequest;
import org.openucx.jucx.ucp.UcpWorker;

/**
 * The connections of one attempt, made on first use.
 *
 * <p>A connection request whose id is not in the roster is rejected. On any other connection, both ends first send a
 * proof of the token, and send data only once they have the other's. If both connect at once, both use the connection
 * that the lower pod made, so that TCP can piggyback its acknowledgements on the replies.
 */
final class Connections {
    private final UcpWorker worker;
    private final TaggedMessages messages;
    private final Operations operations;
    private final Arena arena;
    private final AttemptKey key;
    private final PeerListener listener;
    private final Peer self;
    private final long errorHandler;
    private final List<Peer> peers = new ArrayList<>();
    private final Map<Long, Peer> peersById = new HashMap<>();
    private final ArrayDeque<Peer> newlyFailed = new ArrayDeque<>();
    private final List<UcpRequest> closing = new ArrayList<>();

    Connections(
            UcpWorker worker,
            TaggedMessages messages,
            Operations operations,
            Arena arena,
            int self,
            List<byte[]> addresses,
            AttemptKey key,
            PeerListener listener) {
        this.worker = worker;
        this.messages = messages;
        this.operations = operations;
        this.arena = arena;
        this.key = key;
        this.listener = listener;
        for (byte[] address : addresses) {
            Peer peer = new Peer(peers.size(), UcxAddress.decode(peers.size(), address));
            peers.add(peer);
            peersById.put(peer.address.id(), peer);
        }
        this.self = peers.get(self);
        errorHandler = Ucp.callback(this, "onError", FunctionDescriptor.ofVoid(JAVA_LONG, JAVA_LONG, JAVA_BYTE), arena);
    }

    long wireTag(long tag) {
        return key.wireTag(tag);
    }

    boolean send(int index, long tag, long address, long bytes, Completion completion) {
        if (index == self.index) {
            throw new IllegalArgumentException("Pod " + index + " cannot send to itself through the transport.");
        }
        Peer peer = peers.get(index);
        Operation send = operations.begin(index, key.wireTag(tag), address, bytes, completion);
        if (peer.sendEndpoint != 0) {
            if (messages.send(peer.sendEndpoint, send)) {
                operations.release(send);
                return true;
            }
        } else if (peer.failure != null) {
            operations.fail(send, peer.failure);
        } else {
            peer.waiting.add(send);
            if (peer.endpoints.isEmpty()) {
                connect(peer);
            }
        }
        return false;
    }

    void accept(UcpConnectionRequest request) {
        Peer peer = peersById.get(request.getClientId());
        if (peer == null || peer.accepted || peer.failure != null) {
            reject(request);
            return;
        }
        peer.accepted = true;
        open(peer, new UcpEndpointParams().setConnectionRequest(request), false);
    }

    static void reject(UcpConnectionRequest request) {
        try {
            request.reject();
        } catch (UcxException alreadyGone) {
            // The other end has disconnected already.
        }
    }

    boolean anyUnreportedFailure() {
        return !newlyFailed.isEmpty();
    }

    int reportFailures() {
        int reported = 0;
        for (; !newlyFailed.isEmpty(); reported++) {
            Peer peer = newlyFailed.removeFirst();
            disconnect(peer);
            listener.peerFailed(peer.index, Objects.requireNonNull(peer.failure));
        }
        return reported;
    }

    List<Lane> lanes() {
        return peers.stream().flatMap(peer -> peer.lanes.stream()).toList();
    }

    void disconnectAll() {
        peers.forEach(this::disconnect);
        newlyFailed.clear();
    }

    boolean allDisconnected() {
        return closing.stream().allMatch(UcpRequest::isCompleted);
    }

    void onError(long peer, long endpoint, byte status) {
        fail(peers.get((int) peer), Ucp.describe(status));
    }

    private void connect(Peer peer) {
        UcpEndpointParams parameters = new UcpEndpointParams().setSocketAddress(peer.address.listener());
        open(peer, parameters.sendClientId(), true);
    }

    private void open(Peer peer, UcpEndpointParams parameters, boolean outgoing) {
        UcpEndpoint endpoint;
        try {
            endpoint = worker.newEndpoint(parameters.setPeerErrorHandlingMode());
        } catch (UcxException e) {
            fail(peer, String.valueOf(e.getMessage()));
            return;
        }
        Ucp.setErrorHandler(endpoint.getNativeId(), errorHandler, peer.index);
        peer.endpoints.add(endpoint);
        new Handshake(peer, endpoint.getNativeId(), outgoing).start();
    }

    private void fail(Peer peer, String reason) {
        if (peer.failure != null) {
            return;
        }
        String failure = (peer.sendEndpoint == 0 ? "UCX cannot connect to " : "UCX lost the connection to ")
                + peer.address + " (" + reason + ")";
        peer.failure = failure;
        peer.sendEndpoint = 0;
        peer.waiting.forEach(send -> operations.fail(send, failure));
        peer.waiting.clear();
        newlyFailed.addLast(peer);
    }

    /** Only a forced close makes UCX release the buffers of unfinished transfers. */
    private void disconnect(Peer peer) {
        peer.sendEndpoint = 0;
        for (UcpEndpoint endpoint : peer.endpoints) {
            try {
                closing.add(endpoint.closeNonBlockingForce());
            } catch (UcxException alreadyBroken) {
                // UCX reports the connection's old error, but has released the endpoint.
            }
        }
        peer.endpoints.clear();
    }

    /** The exchange of proofs on one connection. */
    private final class Handshake implements Completion {
        private final Peer peer;
        private final long endpoint;
        private final boolean outgoing;
        private final MemorySegment theirProof = arena.allocate(AttemptKey.PROOF_BYTES);

        Handshake(Peer peer, long endpoint, boolean outgoing) {
            this.peer = peer;
            this.endpoint = endpoint;
            this.outgoing = outgoing;
        }

        void start() {
            messages.receive(operations.begin(
                    Operations.ANY_PEER, tag(peer, !outgoing), theirProof.address(), theirProof.byteSize(), this));
            MemorySegment ourProof = arena.allocateFrom(JAVA_BYTE, key.proof(self.address.id(), peer.address.id()));
            Completion sent = new Completion() {
                @Override
                public void done(long bytes) {}

                @Override
                public void failed(String reason) {
                    fail(peer, reason);
                }
            };
            messages.sendAndComplete(
                    endpoint,
                    operations.begin(peer.index, tag(self, outgoing), ourProof.address(), ourProof.byteSize(), sent));
        }

        @Override
        public void done(long bytes) {
            byte[] expected = key.proof(peer.address.id(), self.address.id());
            if (!MessageDigest.isEqual(expected, theirProof.toArray(JAVA_BYTE))) {
                fail(peer, "it did not present this attempt's token");
            } else if (peer.failure == null && (peer.sendEndpoint == 0 || outgoing == (self.index < peer.index))) {
                peer.sendEndpoint = endpoint;
                peer.lanes = Ucp.lanes(endpoint, peer.index);
                List<Operation> waiting = List.copyOf(peer.waiting);
                peer.waiting.clear();
                waiting.forEach(send -> messages.sendAndComplete(endpoint, send));
            }
        }

        @Override
        public void failed(String reason) {
            fail(peer, reason);
        }

        private static long tag(Peer sender, boolean senderConnected) {
            return Long.MIN_VALUE | (sender.address.id() << 1) | (senderConnected ? 1 : 0);
        }
    }
}
