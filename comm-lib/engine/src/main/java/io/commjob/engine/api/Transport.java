package io.commjob.engine.api;

import java.util.List;

/**
 * Moves bytes between the sidecars of one attempt. It promises only exact-tag matching: no ordering, even between two
 * messages with one tag, and no cancellation. {@link #close} is the one sure way to get buffers back.
 *
 * <p>One thread uses it at a time, except for {@link #wakeUp}. Callbacks run only inside {@link #progress}, and may
 * start sends and receives. Once warm, sending, receiving, progress and sleeping allocate nothing.
 */
public interface Transport extends AutoCloseable {
    /** Hears how one send or receive ended. After either call the transport no longer touches its memory. */
    interface Completion {
        /** Takes the length of the message, which may be shorter than a receive's buffer. */
        void done(long bytes);

        void failed(String reason);
    }

    /** Hears of peers that can no longer be reached. */
    interface PeerListener {
        /** Called at most once for a peer. */
        void peerFailed(int peer, String reason);
    }

    /** What the other pods need to reach this one. It is valid from construction on. */
    byte[] address();

    /**
     * Learns the attempt's members, once and before any send. Connections are made on first use, and one counts only
     * after it has presented the token. A peer that connects before this call is served after it.
     */
    void start(int self, List<byte[]> addresses, byte[] token, PeerListener listener);

    /** Announces long-lived memory, which an RDMA transport registers. Other memory works too, more slowly. */
    void register(long address, long bytes);

    /**
     * Starts a send to another pod; tags are non-negative and the length may be 0.
     *
     * @return true if the memory is free again already, in which case the completion is not called
     */
    boolean send(int peer, long tag, long address, long bytes, Completion completion);

    /** Starts a receive of one message with this tag from any peer. Several may wait on the same tag. */
    void receive(long tag, long address, long capacity, Completion completion);

    /** Does whatever can be done without waiting, and returns 0 if that was nothing. */
    int progress();

    /** From now on, a sleep also ends while this file descriptor is readable. */
    void wakeOn(int descriptor);

    /** Sleeps until {@link #progress} may have work, {@link #wakeUp} is called or the time is up. */
    void sleep(int timeoutMs);

    /** Ends the current sleep, or else the next one. Safe from any thread, also after {@link #close}. */
    void wakeUp();

    /** The lanes of every connection made so far, as the endpoints themselves report them. */
    List<Lane> lanes();

    /** Drops all connections and unfinished transfers within a bounded time, calling no completion. */
    @Override
    void close();
}
