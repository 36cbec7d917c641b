package io.commjob.engine;

import io.commjob.channel.Errors;
import io.commjob.collectives.algorithm.Placement;
import io.commjob.engine.api.EngineSnapshot;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Explains a collective that does not end. A pod that has waited a moment probes the next pod of the group, which
 * passes it on. So calls that differ meet even where their algorithms exchange nothing, and the pod whose rank is
 * missing learns the deadline, and is the one to name the culprit.
 */
final class CollectiveWatch {
    /** A wait shorter than this is ordinary. */
    static final long PATIENCE_NS = TimeUnit.MILLISECONDS.toNanos(100);

    /** How long past the deadline a pod waits for another's better explanation, or for a transfer to wind down. */
    static final long GRACE_NS = TimeUnit.SECONDS.toNanos(1);

    private final Parts parts;
    private final Context context;
    private @Nullable Probe heard;
    private long sentSequence = -1;
    private long sentDeadlineNs;

    CollectiveWatch(Parts parts, Context context) {
        this.parts = parts;
        this.context = context;
    }

    void onProbe(Frame frame) {
        heard = Probe.read(frame, parts.nowNs);
        tick();
    }

    void tellProber(Failure cause) {
        if (heard != null) {
            context.tell(heard.pod(), cause);
        }
    }

    /** Returns whether a collective waits. */
    boolean tick() {
        CollectiveQueue queue = context.collectives;
        if (heard != null && heard.sequence() < queue.sequence) {
            heard = null;
        }
        if (queue.isIdle() && heard == null) {
            return false;
        }
        Call oldest = oldestCall();
        if (heard == null
                && oldest != null
                && parts.nowNs - sinceNs(oldest) < Math.min(PATIENCE_NS, oldest.timeoutNs)) {
            return true;
        }
        Probe wait = currentWait();
        if (wait != null && everyoneAgrees(oldest)) {
            examine(wait);
        }
        return true;
    }

    /** The ranks of this pod that others wait for. */
    Optional<EngineSnapshot.Absence> absence() {
        Probe wait = context.failure == null ? currentWait() : null;
        List<Integer> missing = wait == null ? List.of() : missing(wait);
        if (wait == null || missing.isEmpty()) {
            return Optional.empty();
        }
        long waitedNs = parts.nowNs - wait.sinceNs();
        return Optional.of(new EngineSnapshot.Absence(
                wait.describe() + " has waited " + Job.seconds(waitedNs) + " for " + describeMissing(missing),
                TimeUnit.NANOSECONDS.toMillis(waitedNs),
                missing));
    }

    /** The job's ranks that this pod's part of the collective needs next. */
    List<Integer> waitingFor() {
        if (context.collectives.running) {
            return context.collectives.run.waitingFor();
        }
        Probe wait = currentWait();
        return wait == null ? List.of() : missing(wait);
    }

    /** Since when a member's collective has seen no progress. */
    long sinceNs(Call call) {
        CollectiveQueue queue = context.collectives;
        return Math.max(call.submittedNs, queue.running ? queue.run.progressNs() : queue.sinceNs);
    }

    private void examine(Probe wait) {
        List<Integer> missing = missing(wait);
        for (int rank : missing) {
            String how = context.gone(rank);
            if (how != null) {
                context.fail(context.lost(rank, how + " without calling " + wait.describe()));
                return;
            }
        }
        long overdueNs = parts.nowNs - wait.deadlineNs();
        String timedOut = wait.describe() + " timed out after " + Job.seconds(wait.deadlineNs() - wait.sinceNs());
        if (!missing.isEmpty() && overdueNs >= 0) {
            context.fail(new Failure(
                    Errors.TIMEOUT, timedOut + " waiting for " + describeMissing(missing) + ".", missing.getFirst()));
        } else if (missing.isEmpty() && isOverdue()) {
            context.fail(context.collectives.run.stalled(timedOut));
        } else if (context.isBound()) {
            passOn(wait);
        }
    }

    /** With all its members in the call, a pod goes by its own deadline: the prober may have moved on since. */
    private boolean isOverdue() {
        Call own = oldestCall();
        return own != null && parts.nowNs - sinceNs(own) >= own.timeoutNs + context.collectives.run.graceNs();
    }

    private void passOn(Probe wait) {
        Placement placement = context.placement();
        boolean news = sentSequence != wait.sequence() || sentDeadlineNs - wait.deadlineNs() > PATIENCE_NS;
        if (placement.pods() > 1 && news) {
            sentSequence = wait.sequence();
            sentDeadlineNs = wait.deadlineNs();
            int next = (context.pod + 1) % placement.pods();
            wait.addressedTo(context.jobRanksOf(next))
                    .send(parts.links, placement.jobPod(next), context.id, parts.nowNs);
        }
    }

    private boolean everyoneAgrees(@Nullable Call own) {
        CollectiveQueue queue = context.collectives;
        if (!queue.running && !queue.membersAgree()) {
            return false;
        }
        return own == null
                || heard == null
                || heard.sequence() != queue.sequence
                || queue.agree(own.member.local.rank, own.signature, heard.caller(), heard.signature());
    }

    /** The wait with the earliest deadline, of this pod's own and the one heard of. */
    private @Nullable Probe currentWait() {
        CollectiveQueue queue = context.collectives;
        Probe other = heard != null && heard.sequence() == queue.sequence ? heard : null;
        Call own = oldestCall();
        if (own == null) {
            return other;
        }
        long sinceNs = sinceNs(own);
        if (other != null && other.deadlineNs() - (sinceNs + own.timeoutNs) < 0) {
            return other;
        }
        return new Probe(
                parts.job.self,
                queue.sequence,
                own.signature,
                own.member.local.rank,
                sinceNs,
                sinceNs + own.timeoutNs,
                context.name,
                context.jobRanksOf(context.pod));
    }

    /** Of the members' calls of the current collective, the one that times out first. */
    private @Nullable Call oldestCall() {
        CollectiveQueue queue = context.collectives;
        Call oldest = null;
        for (int i = 0; i < context.members.size(); i++) {
            Call call = queue.running
                    ? queue.run.calls.get(i)
                    : context.members.get(i).collectives.first();
            if (call != null
                    && (oldest == null || sinceNs(call) + call.timeoutNs < sinceNs(oldest) + oldest.timeoutNs)) {
                oldest = call;
            }
        }
        return oldest;
    }

    private List<Integer> missing(Probe wait) {
        if (!context.isBound()) {
            return wait.members();
        }
        return context.members.stream()
                .filter(member -> !context.collectives.running && member.collectives.isEmpty())
                .map(member -> member.local.rank)
                .toList();
    }

    private String describeMissing(List<Integer> missing) {
        String lastCall = parts.local(missing.getFirst()).recorder.lastCall();
        String who = missing.size() == 1 ? "it" : "rank " + missing.getFirst();
        String whose = missing.size() == 1 ? "its" : who + "'s";
        return parts.job.describe(missing) + "; "
                + (lastCall.isEmpty() ? who + " has made no call" : whose + " last call was " + lastCall);
    }
}
