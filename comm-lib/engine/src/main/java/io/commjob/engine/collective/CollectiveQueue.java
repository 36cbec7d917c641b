package io.commjob.engine.collective;

import io.commjob.channel.Errors;
import io.commjob.collectives.selection.AlgorithmTable;
import io.commjob.engine.base.Failure;
import io.commjob.engine.base.IntrusiveQueue;
import io.commjob.engine.base.LoopClock;
import io.commjob.engine.base.Signature;
import io.commjob.engine.call.Call;
import io.commjob.engine.call.Communicator;
import io.commjob.engine.call.Member;
import io.commjob.engine.link.Frame;
import io.commjob.engine.pipeline.PipelineTable;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Runs a communicator's collectives in order. Each starts once all members in this pod have called it. */
public final class CollectiveQueue {
    final CollectivePipeline pipeline;
    boolean running;

    /** When the previous collective ended. */
    long endedNs;

    private final Communicator communicator;
    private final LoopClock clock;

    /** Frames for a collective that has not started here. A pod is at most one ahead, since each needs all pods. */
    private final IntrusiveQueue<Frame> earlyFrames = new IntrusiveQueue<>();

    private int membersWaiting;
    private @Nullable Failure deferredFailure;

    public CollectiveQueue(Communicator communicator, LoopClock clock, PipelineTable table, AlgorithmTable algorithms) {
        this.communicator = communicator;
        this.clock = clock;
        pipeline = new CollectivePipeline(table, algorithms, this, communicator);
        endedNs = clock.nowNs();
    }

    public void submit(Call call) {
        Member member = call.member;
        member.collectivesSubmitted++;
        communicator.setMailboxesClosed(true);
        if (member.collectives.isEmpty()) {
            membersWaiting++;
        }
        member.collectives.add(call);
        startNext();
    }

    boolean isIdle() {
        return !running && membersWaiting == 0;
    }

    public void onFrame(Frame frame) {
        if (communicator.failure != null) {
            communicator.rejectFrame(frame);
        } else if (isRunning(frame.sequence)) {
            pipeline.onFrame(frame);
        } else {
            earlyFrames.add(communicator.links.retain(frame));
        }
    }

    /** Another pod has failed. If that was in a later collective, the one that runs here can still end correctly. */
    public void onAbort(Frame frame) {
        communicator.firstFailedElsewhere = Math.min(frame.sequence, communicator.firstFailedElsewhere);
        if (running && communicator.collectiveSequence < frame.sequence) {
            deferredFailure = Objects.requireNonNullElse(deferredFailure, frame.failure());
        } else {
            communicator.fail(frame.failure());
        }
    }

    /** Comes before the replies, or a rank could find the mailboxes still closed at its next call. */
    void onCompleting() {
        communicator.setMailboxesClosed(membersWaiting > 0);
    }

    void onComplete() {
        running = false;
        communicator.collectiveSequence++;
        endedNs = clock.nowNs();
        if (deferredFailure != null) {
            communicator.fail(deferredFailure);
        } else {
            startNext();
        }
    }

    public void failAll(Failure cause) {
        running = false;
        membersWaiting = 0;
        for (Member member : communicator.members) {
            for (Call call = member.collectives.poll(); call != null; call = member.collectives.poll()) {
                call.fail(cause);
            }
        }
        replayEarlyFrames();
    }

    public void dropEarlyFrames() {
        for (Frame frame = earlyFrames.poll(); frame != null; frame = earlyFrames.poll()) {
            communicator.links.release(frame);
        }
    }

    /** Fails the communicator, and returns false, if another rank of the job has made a different call. */
    boolean checkMatch(Call call, int otherRank, Signature other) {
        if (call.signature.matches(other)) {
            return true;
        }
        int rank = call.member.local.rank;
        String one = "rank " + rank + " called " + call.signature.describe(communicator::jobRank);
        String two = "rank " + otherRank + " called " + other.describe(communicator::jobRank);
        failMismatch(rank < otherRank ? one + ", but " + two : two + ", but " + one);
        return false;
    }

    void failMismatch(String how) {
        String which = "collective #" + (communicator.collectiveSequence + 1) + " on " + communicator.name;
        communicator.fail(new Failure(Errors.MISMATCH, "The ranks disagree on " + which + ": " + how + "."));
    }

    /** Does {@link #checkMatch} for the members that have called the next collective. */
    boolean checkMembersMatch() {
        Call first = null;
        for (int i = 0; i < communicator.members.size(); i++) {
            Call call = communicator.members.get(i).collectives.first();
            if (first == null) {
                first = call;
            } else if (call != null && !checkMatch(first, call.member.local.rank, call.signature)) {
                return false;
            }
        }
        return true;
    }

    private boolean isRunning(long sequence) {
        return running && sequence == communicator.collectiveSequence;
    }

    private void startNext() {
        if (running || membersWaiting < communicator.members.size() || !checkMembersMatch()) {
            return;
        }
        running = true;
        for (int i = 0; i < communicator.members.size(); i++) {
            IntrusiveQueue<Call> calls = communicator.members.get(i).collectives;
            pipeline.calls.add(Objects.requireNonNull(calls.poll()));
            if (calls.isEmpty()) {
                membersWaiting--;
            }
        }
        pipeline.start();
        replayEarlyFrames();
    }

    private void replayEarlyFrames() {
        Frame frame = earlyFrames.first();
        while (frame != null) {
            if (communicator.failure != null || isRunning(frame.sequence)) {
                earlyFrames.remove(frame);
                onFrame(frame);
                communicator.links.release(frame);
                // That may have failed the communicator, and so emptied the queue.
                frame = earlyFrames.first();
            } else {
                frame = frame.next;
            }
        }
    }
}
