package io.commjob.engine.call;

import io.commjob.engine.base.IntrusiveQueue;
import io.commjob.engine.channel.LocalRank;
import io.commjob.engine.link.Frame;
import java.util.BitSet;
import org.agrona.collections.Long2LongHashMap;
import org.jspecify.annotations.Nullable;

/** A rank of this pod as a member of one communicator, with its calls that are not matched yet. */
public final class Member {
    /** The kinds of calls that wait behind each other, for one peer. */
    public enum Queue {
        SENDS,
        RECEIVES,
        ONE_SIDED
    }

    public final Communicator communicator;
    public final LocalRank local;

    /** Its rank in the group. */
    public final int rank;

    public final IntrusiveQueue<Call> collectives = new IntrusiveQueue<>();

    /** Receives and probes that no message has matched. */
    public final IntrusiveQueue<Call> receives = new IntrusiveQueue<>();

    /** Sends that no receive has matched. */
    public final IntrusiveQueue<Call> offers = new IntrusiveQueue<>();

    /** Messages and offers that no receive has matched. */
    public final IntrusiveQueue<Frame> messages = new IntrusiveQueue<>();

    /** The senders whose queued messages it has taken since they were last told so. */
    public final BitSet sendersToTell = new BitSet(0);

    /** Whether a receive from any rank has taken one meanwhile, which moves all senders' messages forward. */
    public boolean tookFromAnySender;

    /** How many of its {@link #messages} are offers, whose senders still wait. */
    public int queuedOffers;

    /** By peer and kind: when that queue last moved. */
    private final Long2LongHashMap queueMovedNs = new Long2LongHashMap(Long.MIN_VALUE);

    public long collectivesSubmitted;
    long mailboxCalls;
    public boolean joined;
    int pendingCalls;

    /** How it left, to complete "Rank 3 ...". */
    public @Nullable String left;

    Member(Communicator communicator, LocalRank local, int rank) {
        this.communicator = communicator;
        this.local = local;
        this.rank = rank;
    }

    /** How many collectives it has called, here or in the mailboxes. */
    public long collectivesCalled() {
        return collectivesSubmitted + mailboxCalls;
    }

    public void noteQueueMoved(int peer, Queue queue, long nowNs) {
        queueMovedNs.put(queueKey(peer, queue), nowNs);
    }

    /** The later of that time and a call's own. */
    long queueMovedNs(int peer, Queue queue, long ownNs) {
        long movedNs = queueMovedNs.get(queueKey(peer, queue));
        return movedNs != queueMovedNs.missingValue() && movedNs - ownNs > 0 ? movedNs : ownNs;
    }

    @SuppressWarnings("EnumOrdinal") // The key never leaves this class.
    private static long queueKey(int peer, Queue queue) {
        return (long) peer << Byte.SIZE | queue.ordinal();
    }
}
