package io.commjob.engine;

import io.commjob.channel.Errors;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Runs a communicator's collectives one after another, each once all this pod's members have made it. */
final class CollectiveQueue {
    /** The number of the collective that runs, or else of the next. */
    long sequence;

    /** When the one before it ended. */
    long sinceNs;

    final CollectiveRun run;
    boolean running;

    private final Parts parts;
    private final Context context;

    /** Frames for a collective that has not started here. A pod is at most one ahead, since each needs all pods. */
    private final Chain<Frame> early = new Chain<>();

    private int membersWaiting;
    private long firstLostElsewhere = Long.MAX_VALUE;
    private @Nullable Failure postponed;

    CollectiveQueue(Parts parts, Context context) {
        this.parts = parts;
        this.context = context;
        run = new CollectiveRun(parts, context);
        sinceNs = parts.nowNs;
    }

    void submit(Call call) {
        Member member = call.member;
        member.collectivesMade++;
        if (member.collectives.isEmpty()) {
            membersWaiting++;
        }
        member.collectives.add(call);
        startNext();
    }

    boolean isIdle() {
        return !running && membersWaiting == 0;
    }

    void onFrame(Frame frame) {
        if (running && frame.sequence == sequence) {
            run.onFrame(frame);
        } else {
            early.add(parts.links.keep(frame));
        }
    }

    void onRunEnded() {
        running = false;
        sequence++;
        sinceNs = parts.nowNs;
        if (postponed != null) {
            context.fail(postponed);
        } else {
            startNext();
        }
    }

    /** The first collective that a failure keeps from ending everywhere. */
    long firstLost() {
        return Math.min(sequence, firstLostElsewhere);
    }

    /** A pod that is ahead may fail while this one still ends the call before, which is sound. */
    void failFrom(long first, Failure cause) {
        firstLostElsewhere = Math.min(first, firstLostElsewhere);
        if (running && sequence < first) {
            postponed = Objects.requireNonNullElse(postponed, cause);
        } else {
            context.fail(cause);
        }
    }

    void failAll(Failure cause) {
        running = false;
        membersWaiting = 0;
        for (Member member : context.members) {
            for (Call call = member.collectives.poll(); call != null; call = member.collectives.poll()) {
                call.fail(cause);
            }
        }
        replayEarly();
    }

    void dropEarly() {
        for (Frame frame = early.poll(); frame != null; frame = early.poll()) {
            parts.links.release(frame);
        }
    }

    /** Fails the communicator, and returns false, unless two ranks of the job made the same call. */
    boolean agree(int rank, Signature call, int otherRank, Signature other) {
        if (call.matches(other)) {
            return true;
        }
        String one = "rank " + rank + " called " + call.describe(context::jobRank);
        String two = "rank " + otherRank + " called " + other.describe(context::jobRank);
        disagree(rank < otherRank ? one + ", but " + two : two + ", but " + one);
        return false;
    }

    void disagree(String how) {
        String text = "The ranks disagree on collective #" + (sequence + 1) + " on " + context.name + ": " + how + ".";
        failFrom(sequence, new Failure(Errors.MISMATCH, text));
    }

    /** Compares the calls of the members that have made the next one. */
    boolean membersAgree() {
        Call first = null;
        for (int i = 0; i < context.members.size(); i++) {
            Call call = context.members.get(i).collectives.first();
            if (first == null) {
                first = call;
            } else if (call != null
                    && !agree(first.member.local.rank, first.signature, call.member.local.rank, call.signature)) {
                return false;
            }
        }
        return true;
    }

    private void startNext() {
        if (running || membersWaiting < context.members.size() || !membersAgree()) {
            return;
        }
        running = true;
        for (int i = 0; i < context.members.size(); i++) {
            Chain<Call> calls = context.members.get(i).collectives;
            run.calls.add(Objects.requireNonNull(calls.poll()));
            if (calls.isEmpty()) {
                membersWaiting--;
            }
        }
        run.start(sequence);
        replayEarly();
    }

    private void replayEarly() {
        Frame frame = early.first();
        while (frame != null) {
            if (context.failure != null || (running && frame.sequence == sequence)) {
                early.remove(frame);
                context.onFrame(frame);
                parts.links.release(frame);
                // That may have failed the communicator, and so emptied the chain.
                frame = early.first();
            } else {
                frame = frame.next;
            }
        }
    }
}
