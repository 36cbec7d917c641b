package io.commjob.engine;

import io.commjob.channel.Reply;
import io.commjob.channel.SessionLayout;
import io.commjob.engine.memory.RankArena;
import io.commjob.engine.system.Native;
import org.agrona.collections.Long2ObjectHashMap;

/**
 * Has a client copy between its ordinary memory and the engine's. Staging space it reaches directly. Any other address
 * goes through the session's relay, piece by piece: slow, but never short of room.
 */
final class Copies {
    private static final int IN_FLIGHT = 64;

    /** Waits for copies. Until it hears of one, the address is the client's to use. */
    interface Listener {
        /** False stops the copies that the client has not been asked for yet. */
        boolean wantsCopies();

        void copied(Call call, boolean succeeded);
    }

    private static final class Copy extends Chain.Link<Copy> {
        short direction;
        long offset;
        long address;
        long bytes;
        boolean relayed;

        @SuppressWarnings("NullAway.Init") // Set on each use.
        Call call;

        @SuppressWarnings("NullAway.Init")
        Listener listener;

        long pieceBytes() {
            return relayed ? Math.min(bytes, SessionLayout.RELAY_BYTES) : bytes;
        }
    }

    private final Replies replies;
    private final RankArena arena;
    private final long relay;
    private final Pool<Copy> pool = new Pool<>(IN_FLIGHT, Copy::new);
    private final Long2ObjectHashMap<Copy> inFlight = new Long2ObjectHashMap<>();
    private final Chain<Copy> waiting = new Chain<>();
    private final Chain<Copy> waitingForRelay = new Chain<>();
    private long lastNumber;
    private boolean relayBusy;
    private boolean shut;

    Copies(Replies replies, RankArena arena, long fileAddress) {
        this.replies = replies;
        this.arena = arena;
        relay = fileAddress + SessionLayout.RELAY_AT;
    }

    /** Starts a {@link Reply#FETCH} or {@link Reply#DELIVER}, for a call that has not failed. */
    void start(short direction, Call call, long offset, long address, long bytes, Listener listener) {
        Copy copy = pool.take();
        copy.direction = direction;
        copy.call = call;
        copy.offset = offset;
        copy.address = address;
        copy.bytes = bytes;
        copy.listener = listener;
        copy.relayed = !arena.isStaging(address);
        (copy.relayed ? waitingForRelay : waiting).add(copy);
        askForMore();
    }

    /** Returns false if no such copy was asked for. */
    boolean acknowledge(long number, boolean succeeded) {
        Copy copy = inFlight.remove(number);
        if (copy == null) {
            return false;
        }
        long piece = copy.pieceBytes();
        if (copy.relayed) {
            relayBusy = false;
            if (copy.direction == Reply.FETCH) {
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
        askForMore();
        return true;
    }

    /** Fails every copy: the client is gone. */
    void shut() {
        shut = true;
        for (long number : inFlight.keySet().stream().toList()) {
            acknowledge(number, false);
        }
    }

    private void askForMore() {
        while (inFlight.size() < IN_FLIGHT) {
            Copy copy = relayBusy || waitingForRelay.isEmpty() ? waiting.poll() : waitingForRelay.poll();
            if (copy == null) {
                return;
            }
            if (shut || !copy.listener.wantsCopies()) {
                end(copy, false);
            } else {
                ask(copy);
            }
        }
    }

    private void ask(Copy copy) {
        if (copy.relayed) {
            relayBusy = true;
            if (copy.direction == Reply.DELIVER) {
                Native.copy(relay, copy.address, copy.pieceBytes());
            }
        }
        inFlight.put(++lastNumber, copy);
        Replies.Draft reply = replies.draft(copy.direction, copy.call.request);
        reply.copy = lastNumber;
        reply.offset = copy.offset;
        reply.value = copy.pieceBytes();
        reply.flags = copy.relayed ? Reply.FLAG_RELAY : 0;
        reply.place = copy.relayed ? SessionLayout.RELAY_AT : copy.address - arena.address();
        replies.post();
    }

    private void end(Copy copy, boolean succeeded) {
        copy.listener.copied(copy.call, succeeded);
        pool.giveBack(copy);
    }
}
