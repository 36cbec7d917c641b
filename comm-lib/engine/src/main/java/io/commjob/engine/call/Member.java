package io.commjob.engine.call;

import io.commjob.engine.base.IntrusiveQueue;
import io.commjob.engine.channel.LocalRank;
import io.commjob.engine.link.Frame;
import org.jspecify.annotations.Nullable;

/** A rank of this pod as a member of one communicator, with its calls that are not matched yet. */
public final class Member {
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
}
