package io.commjob.sidecar.check;

import io.commjob.control.protocol.Message.LinkResults.Link;
import io.commjob.engine.api.Transport;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;

/**
 * Times a message to each of the next few pods, on the transport that the engine gets afterwards. Up to nine pods, that
 * covers every pair. Keep it until the transport is closed, since receives into its memory stay posted.
 */
public final class LinkProbe {
    private static final int MESSAGE_BYTES = 1 << 20;

    private static final int MAX_PEERS = 4;
    private static final int MIN_ROUNDS = 3;
    private static final long DATA_TAG = 1L << 62;
    private static final long ACKNOWLEDGEMENT_TAG = DATA_TAG + MAX_PEERS + 1;

    /** The best of many rounds counts, since a busy node delays most of them, and must not be taken for a slow one. */
    private static final int ROUNDS = 200;

    private static final Duration TIME_FOR_EACH_PEER = Duration.ofSeconds(3);

    private static final Transport.Completion IGNORED = new OnDone(() -> {});

    private final MemorySegment memory = Arena.ofAuto().allocate(2L * MESSAGE_BYTES);
    private final Transport transport;
    private final int self;
    private final int pods;
    private final BooleanSupplier ended;

    /** A failed transfer needs no handling: the acknowledgement stays away. */
    private record OnDone(Runnable action) implements Transport.Completion {
        @Override
        public void done(long bytes) {
            action.run();
        }

        @Override
        public void failed(String reason) {}
    }

    /** {@code ended} tells when no pod needs an answer any more. */
    public LinkProbe(Transport transport, int self, int pods, BooleanSupplier ended) {
        this.transport = transport;
        this.self = self;
        this.pods = pods;
        this.ended = ended;
    }

    /** A link that does not answer within the timeout is dead. */
    public List<Link> measure(Duration timeout) {
        int peers = Math.min(MAX_PEERS, pods / 2);
        for (int distance = 1; distance <= peers; distance++) {
            acknowledge(distance);
        }
        List<Link> links = new ArrayList<>();
        for (int distance = 1; distance <= peers; distance++) {
            long bestNs = bestTimeNs(distance, timeout);
            links.add(new Link((self + distance) % pods, bestNs == Long.MAX_VALUE ? -1 : bestNs / 1000));
        }
        return links;
    }

    public void answerOthers() {
        progressUntil(() -> false);
    }

    private long bestTimeNs(int distance, Duration timeout) {
        long startNs = System.nanoTime();
        long bestNs = Long.MAX_VALUE;
        for (int round = 0;
                round < MIN_ROUNDS || (round < ROUNDS && System.nanoTime() - startNs < TIME_FOR_EACH_PEER.toNanos());
                round++) {
            boolean[] acknowledged = {false};
            long sentNs = System.nanoTime();
            transport.receive(
                    ACKNOWLEDGEMENT_TAG + distance,
                    memory.address() + MESSAGE_BYTES,
                    0,
                    new OnDone(() -> acknowledged[0] = true));
            transport.send((self + distance) % pods, DATA_TAG + distance, memory.address(), MESSAGE_BYTES, IGNORED);
            progressUntil(() -> acknowledged[0] || System.nanoTime() - sentNs > timeout.toNanos());
            if (!acknowledged[0]) {
                break;
            }
            bestNs = Math.min(bestNs, System.nanoTime() - sentNs);
        }
        return bestNs;
    }

    private void acknowledge(int distance) {
        transport.receive(DATA_TAG + distance, memory.address() + MESSAGE_BYTES, MESSAGE_BYTES, new OnDone(() -> {
            acknowledge(distance);
            transport.send(
                    (self + pods - distance) % pods, ACKNOWLEDGEMENT_TAG + distance, memory.address(), 0, IGNORED);
        }));
    }

    private void progressUntil(BooleanSupplier done) {
        while (!done.getAsBoolean() && !ended.getAsBoolean()) {
            if (transport.progress() == 0) {
                transport.sleep(5);
            }
        }
    }
}
