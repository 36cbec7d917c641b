package io.commjob.engine;

import org.jspecify.annotations.Nullable;

/** One local rank's place in a communicator, and its calls that have not started to move data. */
final class Member {
    final Context context;
    final LocalRank local;

    /** In the group. */
    final int rank;

    final Chain<Call> collectives = new Chain<>();

    /** Receives and probes that no message has matched. */
    final Chain<Call> receives = new Chain<>();

    /** Sends that no receive has matched. */
    final Chain<Call> offers = new Chain<>();

    /** Messages and offers that no receive has matched. */
    final Chain<Frame> messages = new Chain<>();

    long collectivesMade;
    boolean joined;

    /** How it left, to complete "rank 3 ...". */
    @Nullable
    String left;

    Member(Context context, LocalRank local, int rank) {
        this.context = context;
        this.local = local;
        this.rank = rank;
    }

    /** Why it will never make another call, or null. */
    @Nullable
    String gone() {
        return local.exit != null ? local.exit : left;
    }
}
