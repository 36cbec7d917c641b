package io.commjob.engine;

import io.commjob.channel.Errors;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.kernel.Reducer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Matched calls whose data moves, as a pipeline of slices. The oldest slice always gets memory and later ones only if
 * there is some to spare, so runs never wait for one another.
 */
abstract class Run extends Chain.Link<Run> {
    /** How many slices are under way at once. */
    static final int DEPTH = 4;

    /** By member. */
    final List<Call> calls = new ArrayList<>();

    final Parts parts;
    final Exchange exchange;

    @SuppressWarnings("NullAway.Init") // Set by begin().
    Context context;

    long sequence;

    @Nullable
    Failure failure;

    /** Transfers and copies that hold its memory. */
    int outstanding;

    private final List<Slice> active = new ArrayList<>();
    private @Nullable Slice planned;
    private long slices;
    private long nextSlice;
    private long progressNs;
    private boolean gated;
    private boolean quarantined;

    Run(Parts parts) {
        this.parts = parts;
        exchange = new Exchange(parts, this);
    }

    abstract void plan(long slice, Schedule schedule);

    /** Sees a slice once it has its memory. */
    void prepare(Slice slice) {}

    /** The job's number for a pod that a schedule names. */
    abstract int jobPod(int pod);

    abstract Reducer reducer();

    abstract void onFrame(Frame frame);

    /** Whether it goes on after its last slice, until a call of {@link #endIfDone}. */
    boolean awaitsMore() {
        return false;
    }

    /** Once all its data has moved: answers its calls. */
    abstract void ended();

    /** Once nothing holds the memory of a run that has failed. */
    void drained() {}

    final Signature signature() {
        return calls.getFirst().signature;
    }

    final void begin(Context of, long number, long sliceCount) {
        context = of;
        sequence = number;
        slices = sliceCount;
        nextSlice = 0;
        progressNs = parts.nowNs;
        for (int i = 0; i < calls.size(); i++) {
            calls.get(i).run = this;
        }
        exchange.clear();
        of.runs.add(this);
        launch();
    }

    final long progressNs() {
        return progressNs;
    }

    final void noteProgress() {
        progressNs = parts.nowNs;
    }

    final void onSliceEnded(Slice slice) {
        gated &= !slice.schedule.isFence();
        active.remove(slice);
        parts.scheduler.recycle(slice);
        noteProgress();
        launch();
        endIfDone();
    }

    final void endIfDone() {
        if (nextSlice == slices && active.isEmpty() && !awaitsMore()) {
            context.runs.remove(this);
            ended();
        }
    }

    final void succeedAll() {
        for (int i = 0; i < calls.size(); i++) {
            calls.get(i).succeed();
        }
        calls.clear();
    }

    /** Its calls are answered later, from the scheduler: steps of it may be on the stack. */
    final void fail(Failure cause) {
        failure = cause;
        noteProgress();
        exchange.abandon(cause);
        parts.scheduler.drain(this);
    }

    /** Winds a failed run down, and returns true when it is gone. */
    final boolean drain(Failure cause) {
        if (outstanding == 0) {
            active.forEach(parts.scheduler::recycle);
            calls.forEach(call -> call.fail(cause));
            drained();
            return true;
        }
        if (!quarantined && (parts.aborted != null || parts.nowNs - progressNs >= CollectiveWatch.GRACE_NS / 2)) {
            quarantined = true;
            calls.forEach(call -> call.failInQuarantine(cause));
        }
        return false;
    }

    final boolean isAnswered() {
        return quarantined;
    }

    final @Nullable Call callOf(Member member) {
        return calls.stream()
                .filter(call -> call.member == member && !call.standsIn)
                .findFirst()
                .orElse(null);
    }

    /** The job's ranks that the oldest slice waits for: those of another pod, or one here that owes it a copy. */
    final List<Integer> waitingFor() {
        if (active.isEmpty()) {
            return List.of();
        }
        Slice oldest = active.getFirst();
        Call copier = oldest.awaitedCopier();
        if (copier != null) {
            return List.of(copier.member.local.rank);
        }
        int pod = oldest.awaitedPod();
        return pod < 0 ? List.of() : ranksAt(pod);
    }

    /** How long past a deadline it waits for another pod's explanation: not at all if the culprit is here. */
    final long graceNs() {
        return !active.isEmpty() && active.getFirst().awaitedCopier() != null ? 0 : CollectiveWatch.GRACE_NS;
    }

    /** The job's ranks that take part at a pod that a schedule names. */
    abstract List<Integer> ranksAt(int pod);

    /** The failure for a run that has stood still too long though all its calls were made. */
    final Failure stalled(String timedOut) {
        List<Integer> ranks = waitingFor();
        if (ranks.isEmpty()) {
            return new Failure(Errors.TIMEOUT, timedOut + ".");
        }
        String waiting = timedOut + " at " + parts.job.describePod(parts.job.self) + ", waiting for ";
        return new Failure(
                Errors.TIMEOUT,
                parts.job.podOf(ranks.getFirst()) == parts.job.self
                        ? waiting + parts.job.describe(ranks) + " to copy its data; the process may be stopped."
                        : waiting + "data of " + parts.job.describe(ranks) + "; the path between them may be blocked.",
                ranks.getFirst());
    }

    private void launch() {
        while (nextSlice < slices && active.size() < DEPTH && !gated && failure == null) {
            Slice slice = planned;
            if (slice == null) {
                slice = parts.scheduler.slice(this, nextSlice);
                plan(nextSlice, slice.schedule);
            }
            if (!slice.memory.acquire(active.isEmpty())) {
                planned = slice;
                return;
            }
            planned = null;
            nextSlice++;
            gated = slice.schedule.isFence();
            active.add(slice);
            prepare(slice);
            slice.start();
        }
    }
}
