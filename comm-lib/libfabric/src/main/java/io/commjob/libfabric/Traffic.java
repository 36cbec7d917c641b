package io.commjob.libfabric;

import io.commjob.engine.api.Transport.Completion;
import io.commjob.engine.api.Transport.PeerListener;
import io.commjob.transport.AttemptKey;
import io.commjob.transport.Operation;
import io.commjob.transport.Operations;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;

/**
 * The sends and receives of one attempt on one endpoint. It retries what the provider refuses, and detects dead peers.
 *
 * <p>Reliable datagram endpoints expose no connections, so there is no handshake: the token masks every message's tag.
 * They do not report a dead peer either, but return FI_EAGAIN for as long as they cannot connect. So a peer has failed
 * once a send to it fails, or once nothing was accepted or in flight for {@link #CONNECT_TIMEOUT}.
 */
final class Traffic {
    private static final Duration CONNECT_TIMEOUT =
            Duration.ofSeconds(Long.getLong("commjob.libfabric.connectTimeoutSeconds", 30));

    /** Reading the event queue takes a lock, and on TCP a system call. */
    private static final int POLLS_PER_EVENT_CHECK = 64;

    private final Operations operations = new Operations();
    private final ArrayDeque<Operation> waitingReceives = new ArrayDeque<>();
    private final ArrayDeque<Peer> backlogged = new ArrayDeque<>();
    private final ArrayDeque<Peer> newlyFailed = new ArrayDeque<>();
    private final TaggedMessages messages;
    private final AttemptKey key;
    private final PeerListener listener;
    private final int self;
    private int pollsSinceEventCheck;
    final Endpoint endpoint;
    final List<Peer> peers;

    Traffic(Endpoint endpoint, int self, List<Peer> peers, AttemptKey key, PeerListener listener) {
        this.endpoint = endpoint;
        this.self = self;
        this.peers = peers;
        this.key = key;
        this.listener = listener;
        messages = new TaggedMessages(endpoint, operations, this::reported);
    }

    /** Even the shortest send gets a completion, since the error of an injected one would name no peer or be lost. */
    void send(int index, long tag, long address, long bytes, Completion completion) {
        if (index == self) {
            throw new IllegalArgumentException("Pod " + index + " cannot send to itself through the transport.");
        }
        Peer peer = peers.get(index);
        Operation send = operations.begin(index, key.wireTag(tag), address, bytes, completion);
        if (peer.failure != null) {
            operations.fail(send, peer.failure);
        } else if (bytes > endpoint.maxMessageBytes) {
            operations.fail(
                    send, endpoint.provider + " carries at most " + endpoint.maxMessageBytes + " bytes at once");
        } else if (!peer.waiting.isEmpty()) {
            peer.waiting.addLast(send);
        } else if (!trySend(peer, send)) {
            peer.waiting.addLast(send);
            peer.lastProgressNs = System.nanoTime();
            backlogged.addLast(peer);
        }
    }

    void receive(long tag, long address, long capacity, Completion completion) {
        Operation receive = operations.begin(Operations.ANY_PEER, key.wireTag(tag), address, capacity, completion);
        if (!tryReceive(receive)) {
            waitingReceives.addLast(receive);
        }
    }

    int progress() {
        int events = messages.poll();
        if (++pollsSinceEventCheck == POLLS_PER_EVENT_CHECK) {
            checkEvents();
        }
        while (!waitingReceives.isEmpty() && tryReceive(waitingReceives.getFirst())) {
            waitingReceives.removeFirst();
            events++;
        }
        for (int turns = backlogged.size(); turns > 0; turns--) {
            Peer peer = backlogged.removeFirst();
            events += retry(peer);
            if (!peer.waiting.isEmpty()) {
                backlogged.addLast(peer);
            }
        }
        events += operations.deliver();
        for (; !newlyFailed.isEmpty(); events++) {
            Peer peer = newlyFailed.removeFirst();
            listener.peerFailed(peer.index, Objects.requireNonNull(peer.failure));
        }
        return events;
    }

    /** An error there names no peer and leaves some transfer unfinished for ever, so every link has failed. */
    void checkEvents() {
        pollsSinceEventCheck = 0;
        int error = endpoint.events.nextError();
        if (error != 0) {
            String reason = "an error that may concern any pod: " + Fi.describe(error);
            // The engine reports the first, so the likeliest comes first.
            peers.stream()
                    .filter(peer -> peer.index != self)
                    .sorted(Comparator.comparing((Peer peer) -> peer.inFlight == 0)
                            .thenComparing(peer -> !peer.reached))
                    .forEach(peer -> fail(peer, reason));
        }
    }

    boolean anythingToReport() {
        return operations.anyFinished() || !newlyFailed.isEmpty();
    }

    /** If so the caller must poll, since no event says when a retry will succeed. */
    boolean anythingToRetry() {
        return !backlogged.isEmpty() || !waitingReceives.isEmpty();
    }

    void dropReports() {
        operations.dropFinished();
        newlyFailed.clear();
    }

    private int retry(Peer peer) {
        int taken = 0;
        for (Operation send = peer.waiting.pollFirst(); send != null; send = peer.waiting.pollFirst(), taken++) {
            if (!trySend(peer, send)) {
                peer.waiting.addFirst(send);
                break;
            }
        }
        long nowNs = System.nanoTime();
        if (taken > 0 || peer.inFlight > 0) {
            peer.lastProgressNs = nowNs;
        } else if (nowNs - peer.lastProgressNs > CONNECT_TIMEOUT.toNanos()) {
            fail(peer, "no connection in " + CONNECT_TIMEOUT.toSeconds() + " s");
        }
        return taken;
    }

    private boolean trySend(Peer peer, Operation send) {
        int status = messages.send(peer.fabricAddress, send);
        if (status == -Fi.FI_EAGAIN) {
            return false;
        }
        peer.inFlight++;
        if (status == 0) {
            peer.reached = true;
        } else {
            completed(send, -status);
        }
        return true;
    }

    private boolean tryReceive(Operation receive) {
        int status = messages.receive(receive);
        if (status != 0 && status != -Fi.FI_EAGAIN) {
            completed(receive, -status);
        }
        return status != -Fi.FI_EAGAIN;
    }

    /**
     * On verbs, a send that fails has broken its connection, so the peer can read none of our buffers any more. But rxm
     * never ends the sends that were waiting to be read.
     */
    private void reported(Operation operation, int error) {
        completed(operation, error);
        if (error != 0 && !operation.isReceive() && endpoint.provider.equals(LibfabricTransport.VERBS)) {
            for (Operation send : operations.unfinished()) {
                if (send.peer == operation.peer) {
                    messages.abandon(send);
                    completed(send, error);
                }
            }
        }
    }

    private void completed(Operation operation, int error) {
        endpoint.registrations.release(operation);
        if (error == 0) {
            operations.succeed(operation);
        } else if (error == Fi.FI_ETRUNC) {
            operations.fail(operation, "the message is longer than its buffer of " + operation.bytes + " bytes");
        } else {
            operations.fail(operation, Fi.describe(error));
        }
        if (!operation.isReceive()) {
            Peer peer = peers.get(operation.peer);
            peer.inFlight--;
            if (error != 0) {
                fail(peer, Fi.describe(error));
            }
        }
    }

    private void fail(Peer peer, String reason) {
        if (peer.failure != null) {
            return;
        }
        String failure = "libfabric cannot reach it over " + endpoint.provider + " (" + reason + ")";
        peer.failure = failure;
        for (Operation send : peer.waiting) {
            endpoint.registrations.release(send);
            operations.fail(send, failure);
        }
        peer.waiting.clear();
        newlyFailed.addLast(peer);
    }
}
