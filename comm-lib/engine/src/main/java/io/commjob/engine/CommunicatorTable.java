package io.commjob.engine;

import io.commjob.channel.Errors;
import io.commjob.engine.base.Failure;
import io.commjob.engine.base.Job;
import io.commjob.engine.base.Refusal;
import io.commjob.engine.call.Call;
import io.commjob.engine.call.CallTable;
import io.commjob.engine.call.CommunicatorIdentity;
import io.commjob.engine.call.Member;
import io.commjob.engine.channel.Descriptor;
import io.commjob.engine.channel.LocalRank;
import io.commjob.engine.channel.MailboxFiles;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.function.LongFunction;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/** This pod's communicators by id. The last few that are no longer used are kept, to answer frames that arrive late. */
final class CommunicatorTable {
    private static final int MAX_LIVE = 8192;
    private static final int MAX_RETIRED = 256;
    private static final int MAX_RETIRED_RANKS = 1 << 19;

    private final Job job;
    private final CallTable calls;
    private final MailboxFiles mailboxes;
    private final LongFunction<CommunicatorRouter> factory;
    private final Long2ObjectHashMap<CommunicatorRouter> byId = new Long2ObjectHashMap<>();
    private final SequencedSet<CommunicatorRouter> retired = new LinkedHashSet<>();
    private final List<CommunicatorRouter> ticking = new ArrayList<>();
    private int retiredRanks;

    CommunicatorTable(Job job, CallTable calls, MailboxFiles mailboxes, LongFunction<CommunicatorRouter> factory) {
        this.job = job;
        this.calls = calls;
        this.mailboxes = mailboxes;
        this.factory = factory;
    }

    /** Makes an unbound communicator if the id is new. */
    CommunicatorRouter get(long id) {
        return byId.computeIfAbsent(id, factory);
    }

    /** Makes a rank a member of the communicator that its descriptor creates. */
    Member join(Descriptor descriptor, LocalRank rank, @Nullable Member parent) throws Refusal {
        if (job.abortCause != null) {
            throw new Refusal(job.abortCause);
        }
        checkRoom();
        CommunicatorIdentity identity = CommunicatorIdentity.of(descriptor, rank, parent, job);
        CommunicatorRouter router = get(identity.id());
        if (retired.remove(router)) {
            retiredRanks -= router.communicator.size();
        }
        if (!router.communicator.isBound()) {
            router.bind(identity);
            router.communicator.createMailboxes(mailboxes);
        }
        for (Member member : router.communicator.members) {
            if (member.local == rank && !member.joined) {
                member.joined = true;
                return member;
            }
        }
        throw Refusal.invalid("Rank " + rank.rank + " has made the communicator " + identity.name() + " before.");
    }

    /** Fails the communicator if another rank depends on a call of the member. {@code how} completes "Rank 3 ...". */
    void leave(Member member, String how) {
        CommunicatorRouter router = get(member.communicator.id);
        router.leave(member, how);
        Call pending = calls.oldestPending(member);
        if (pending != null) {
            member.communicator.fail(job.peerGone(member.local.rank, how + " during its " + pending.describe()));
        }
        retireIfUnused(router);
    }

    /** Looks into slow calls, retires unused communicators, and returns whether a collective waits. */
    boolean tick() {
        // Copied first, since retiring one may drop another from the map. A stream or addAll would allocate.
        for (CommunicatorRouter router : byId.values()) {
            ticking.add(router);
        }
        boolean waits = false;
        for (int i = 0; i < ticking.size(); i++) {
            waits |= ticking.get(i).tick();
            retireIfUnused(ticking.get(i));
        }
        ticking.clear();
        return waits;
    }

    /** Fails every pending and later call. Only the first reason counts. */
    void abort(String reason) {
        if (job.abortCause == null) {
            Failure cause = new Failure(Errors.ABORTED, reason);
            job.abortCause = cause;
            List.copyOf(byId.values()).forEach(router -> router.communicator.fail(cause));
        }
    }

    private void checkRoom() throws Refusal {
        if (byId.size() - retired.size() >= MAX_LIVE) {
            tick();
        }
        if (byId.size() - retired.size() >= MAX_LIVE) {
            throw new Refusal(
                    Errors.LIMIT, "This pod has " + MAX_LIVE + " communicators that are in use, which is the limit.");
        }
    }

    private void retireIfUnused(CommunicatorRouter router) {
        // One that was dropped earlier in this tick must not come back.
        boolean known = byId.get(router.communicator.id) == router;
        if (!known || !router.communicator.isUnused() || !router.regions.isEmpty() || !retired.add(router)) {
            return;
        }
        router.communicator.deleteMailboxes();
        retiredRanks += router.communicator.size();
        while (retired.size() > MAX_RETIRED || retiredRanks > MAX_RETIRED_RANKS) {
            CommunicatorRouter oldest = retired.removeFirst();
            retiredRanks -= oldest.communicator.size();
            oldest.close();
            byId.remove(oldest.communicator.id);
        }
    }
}
