package io.commjob.engine.channel;

import io.commjob.channel.Fields;
import io.commjob.channel.Reply;
import io.commjob.channel.SessionLayout;
import io.commjob.engine.base.IntrusiveQueue;
import io.commjob.engine.base.ObjectPool;
import io.commjob.engine.system.Native;
import org.agrona.collections.Long2ObjectHashMap;

/**
 * Asks a client to copy between its ordinary memory and the engine's. The client reaches staging space directly. Any
 * other address goes through the session's relay buffer, piece by piece, which is slower but always has room.
 */
public final class CopyRequests {
    private static final int MAX_IN_FLIGHT = 64;

    /** Told when a copy has ended. Until then the client may use the copy's address. */
    public interface Listener {
        /** False stops the copies that the client has not been asked for yet. */
        boolean wantsCopies();

        void onCopied(int member, boolean succeeded);
    }

    private static final class Copy extends IntrusiveQueue.Node<Copy> {
        short direction;
        long offset;
        long address;
        long bytes;
        boolean relayed;
        int localRank;
        long stagingOffset;
        int request;
        int member;

        @SuppressWarnings("NullAway.Init") // Set on each use.
        Listener listener;

        long pieceBytes() {
            return relayed ? Math.min(bytes, SessionLayout.RELAY_BYTES) : bytes;
        }
    }

    private final ReplyWriter replies;

    private final long relay;
    private final ObjectPool<Copy> pool = new ObjectPool<>(MAX_IN_FLIGHT, Copy::new);
    private final Long2ObjectHashMap<Copy> inFlight = new Long2ObjectHashMap<>();
    private final IntrusiveQueue<Copy> waiting = new IntrusiveQueue<>();
    private final IntrusiveQueue<Copy> waitingForRelay = new IntrusiveQueue<>();
    private long lastNumber;
    private boolean relayBusy;
    private boolean closed;

    CopyRequests(ReplyWriter replies, long fileAddress) {
        this.replies = replies;

        relay = fileAddress + SessionLayout.RELAY_AT;
    }

    /** Starts a {@link Reply#FETCH}, {@link Reply#COMBINE} or {@link Reply#DELIVER}. {@code member} is only passed back to the listener. */
    public void start(
            short direction,
            int request,
            int member,
            long offset,
            LocalRank holder,
            long address,
            long bytes,
            Listener listener) {
        Copy copy = pool.acquire();
        copy.direction = direction;
        copy.request = request;
        copy.member = member;
        copy.offset = offset;
        copy.address = address;
        copy.bytes = bytes;
        copy.listener = listener;
        copy.relayed = !holder.arena.isStaging(address);
        copy.localRank = holder.index;
        copy.stagingOffset = address - holder.arena.address;
        (copy.relayed ? waitingForRelay : waiting).add(copy);
        requestMore();
    }

    /** Returns false if no such copy was asked for. */
    public boolean acknowledge(long number, boolean succeeded) {
        Copy copy = inFlight.remove(number);
        if (copy == null) {
            return false;
        }
        long piece = copy.pieceBytes();
        if (copy.relayed) {
            relayBusy = false;
            if (copy.direction != Reply.DELIVER) {
                Native.copy(copy.address, relay, piece);
            }
        }
        if (succeeded && piece < copy.bytes) {
            copy.offset += piece;
            copy.address += piece;
            copy.bytes -= piece;
            waitingForRelay.add(copy);
        } else {
            end(copy, succeeded);
        }
        requestMore();
        return true;
    }

    /** Fails every copy: the client is gone. */
    void close() {
        closed = true;
        for (long number : inFlight.keySet().stream().toList()) {
            acknowledge(number, false);
        }
    }

    private void requestMore() {
        while (inFlight.size() < MAX_IN_FLIGHT) {
            Copy copy = relayBusy || waitingForRelay.isEmpty() ? waiting.poll() : waitingForRelay.poll();
            if (copy == null) {
                return;
            }
            if (closed || !copy.listener.wantsCopies()) {
                end(copy, false);
            } else {
                request(copy);
            }
        }
    }

    private void request(Copy copy) {
        if (copy.relayed) {
            relayBusy = true;
            if (copy.direction != Reply.FETCH) {
                Native.copy(relay, copy.address, copy.pieceBytes());
            }
        }
        inFlight.put(++lastNumber, copy);
        Fields reply = replies.draft(copy.request);
        reply.setLong(Reply.COPY_AT, lastNumber);
        reply.setLong(Reply.OFFSET_AT, copy.offset);
        reply.setLong(Reply.VALUE_AT, copy.pieceBytes());
        reply.setInt(Reply.FLAGS_AT, copy.relayed ? Reply.FLAG_RELAY : 0);
        reply.setLong(Reply.STAGING_OFFSET_AT, copy.relayed ? SessionLayout.RELAY_AT : copy.stagingOffset);
        reply.setInt(Reply.SOURCE_AT, copy.localRank);
        replies.post(copy.direction, null);
    }

    private void end(Copy copy, boolean succeeded) {
        copy.listener.onCopied(copy.member, succeeded);
        pool.release(copy);
    }
}
