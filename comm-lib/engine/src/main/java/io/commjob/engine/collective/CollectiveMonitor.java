package io.commjob.engine.collective;

import io.commjob.channel.Errors;
import io.commjob.engine.base.Failure;
import io.commjob.engine.base.LoopClock;
import io.commjob.engine.call.Call;
import io.commjob.engine.call.CallTable;
import io.commjob.engine.call.Communicator;
import io.commjob.engine.call.Member;
import io.commjob.engine.link.Frame;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Explains and times out a collective that does not end. A pod whose call is slow sends a {@link StallQuery} to the
 * group's next pod, which passes it on. That finds a mismatch even where the algorithms exchange nothing. It also gives
 * the deadline to the pod whose rank is missing, which is the pod that can say why.
 */
public final class CollectiveMonitor {
    /** How long past its deadline a pod with no missing rank waits for the error of the pod that has one. */
    private static final long EXPLANATION_TIMEOUT_NS = TimeUnit.SECONDS.toNanos(1);

    private final Communicator communicator;
    private final CollectiveQueue queue;
    private final LoopClock clock;
    private final CallTable calls;
    private @Nullable StallQuery received;
    private long sentSequence = -1;
    private long sentDeadlineNs;
    private boolean sentExpired;

    public CollectiveMonitor(Communicator communicator, CollectiveQueue queue, LoopClock clock, CallTable calls) {
        this.communicator = communicator;
        this.queue = queue;
        this.clock = clock;
        this.calls = calls;
    }

    public void onStallQuery(Frame frame) {
        received = StallQuery.read(frame, clock.nowNs());
        tick();
    }

    public void onFailure(Failure cause) {
        if (received != null) {
            communicator.sendFailure(received.pod(), cause);
        }
    }

    /** Returns whether a collective waits. */
    public boolean tick() {
        if (received != null && received.sequence() < communicator.collectiveSequence) {
            received = null;
        }
        if (queue.isIdle() && received == null) {
            return false;
        }
        Call own = firstToTimeOut();
        if (received == null && own != null && waitedNs(own) < Math.min(Call.SLOW_AFTER_NS, own.timeoutNs)) {
            return true;
        }
        StallQuery wait = currentWait();
        if (wait != null && checkCallsMatch(own)) {
            check(wait, own);
        }
        return true;
    }

    /** The job's ranks that this pod's part of the collective needs next. */
    public List<Integer> waitingFor() {
        if (queue.running) {
            return queue.pipeline.waitingFor();
        }
        StallQuery wait = currentWait();
        return wait == null ? List.of() : missing(wait);
    }

    /** How long a member's collective has made no progress. */
    public long waitedNs(Call call) {
        return Math.min(call.waitedNs(), clock.elapsedNs(queue.running ? queue.pipeline.progressNs() : queue.endedNs));
    }

    private long deadlineNs(Call call) {
        return clock.nowNs() - waitedNs(call) + call.timeoutNs;
    }

    private void check(StallQuery wait, @Nullable Call own) {
        List<Integer> missing = missing(wait);
        for (int rank : missing) {
            String how = communicator.howGone(rank);
            if (how != null) {
                communicator.fail(communicator.job.peerGone(rank, how + " without calling " + wait.describe()));
                return;
            }
        }
        String timedOut = wait.describe() + " timed out after " + LoopClock.seconds(wait.deadlineNs() - wait.sinceNs());
        if (!missing.isEmpty() && clock.elapsedNs(wait.deadlineNs()) >= 0) {
            communicator.fail(new Failure(
                    Errors.TIMEOUT, timedOut + " waiting for " + describeMissing(missing) + ".", missing.getFirst()));
        } else if (missing.isEmpty() && own != null && isOverdue(own)) {
            queue.pipeline.timeOut(timedOut);
        } else if (communicator.isBound()) {
            forward(wait);
        }
    }

    /** A pod whose members have all called uses its own deadline, since the query's sender may have finished by now. */
    private boolean isOverdue(Call own) {
        return waitedNs(own) >= own.timeoutNs + (queue.pipeline.awaitsLocalCopy() ? 0 : EXPLANATION_TIMEOUT_NS);
    }

    /** A query's time in transit adds to its receiver's deadline, so it is sent once more when the deadline has passed. */
    private void forward(StallQuery wait) {
        int pods = communicator.placement().pods();
        boolean isNew = sentSequence != wait.sequence() || sentDeadlineNs - wait.deadlineNs() > Call.SLOW_AFTER_NS;
        boolean expired = clock.elapsedNs(wait.deadlineNs()) >= 0;
        if (pods > 1 && (isNew || (expired && !sentExpired))) {
            sentExpired = expired;
            sentSequence = wait.sequence();
            sentDeadlineNs = wait.deadlineNs();
            wait.send(communicator, (communicator.pod + 1) % pods, clock.nowNs());
        }
    }

    private boolean checkCallsMatch(@Nullable Call own) {
        if (!queue.running && !queue.checkMembersMatch()) {
            return false;
        }
        StallQuery other = currentQuery();
        return own == null || other == null || queue.checkMatch(own, other.caller(), other.signature());
    }

    private @Nullable StallQuery currentQuery() {
        return received != null && received.sequence() == communicator.collectiveSequence ? received : null;
    }

    /** This pod's own wait or the one that it was told of, whichever has the earlier deadline. */
    private @Nullable StallQuery currentWait() {
        StallQuery other = currentQuery();
        Call own = firstToTimeOut();
        if (own == null || (other != null && other.deadlineNs() - deadlineNs(own) < 0)) {
            return other;
        }
        return new StallQuery(
                communicator.job.self,
                communicator.collectiveSequence,
                own.signature,
                own.member.local.rank,
                deadlineNs(own) - own.timeoutNs,
                deadlineNs(own),
                communicator.name,
                communicator.jobRanksOf(communicator.pod));
    }

    /** Of the members' calls of the current collective, the one with the earliest deadline. */
    private @Nullable Call firstToTimeOut() {
        Call first = null;
        for (int i = 0; i < communicator.members.size(); i++) {
            Member member = communicator.members.get(i);
            Call call = queue.running ? queue.pipeline.calls.get(i) : member.collectives.first();
            if (call != null && (first == null || deadlineNs(call) - deadlineNs(first) < 0)) {
                first = call;
            }
        }
        return first;
    }

    private List<Integer> missing(StallQuery wait) {
        if (!communicator.isBound()) {
            return wait.members();
        }
        return communicator.members.stream()
                .filter(member -> !queue.running && member.collectives.isEmpty())
                .map(member -> member.local.rank)
                .toList();
    }

    private String describeMissing(List<Integer> missing) {
        String lastCall = calls.recorder(missing.getFirst()).lastCall();
        String who = missing.size() == 1 ? "it" : "rank " + missing.getFirst();
        String whose = missing.size() == 1 ? "its" : who + "'s";
        return communicator.job.describe(missing) + "; "
                + (lastCall.isEmpty() ? who + " has made no call" : whose + " last call was " + lastCall);
    }
}
