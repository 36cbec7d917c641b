package io.commjob.engine.pipeline;

import io.commjob.channel.Errors;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.engine.base.Failure;
import io.commjob.engine.base.IntrusiveQueue;
import io.commjob.engine.base.Job;
import io.commjob.engine.base.Signature;
import io.commjob.engine.call.Call;
import io.commjob.engine.call.Communicator;
import io.commjob.engine.link.Frame;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Moves the data of matched calls, in slices that overlap in time. If not even the oldest slice gets memory, the
 * pipeline waits in the {@link TurnQueue}.
 */
public abstract class Pipeline extends IntrusiveQueue.Node<Pipeline> implements Call.Progress {
    /** This many slices of ordinary memory fill the staging space. */
    private static final int STREAMED_WINDOW = 4;

    /** In slices of 256 KiB. At 400 Gbit/s that is 170 microseconds, several round trips of a grant. */
    protected static final int TRANSFER_WINDOW = 32;

    /** How long a failed pipeline waits for its memory to be returned before it replies anyway. */
    private static final long DRAIN_TIMEOUT_NS = TimeUnit.MILLISECONDS.toNanos(500);

    /** One call for each member that a schedule names. */
    public final List<Call> calls = new ArrayList<>();

    final PipelineTable table;
    final Exchange exchange;

    @SuppressWarnings("NullAway.Init") // Set by begin().
    public Communicator communicator;

    /** A collective's number, or the negative id of a transfer: a message, a put or a get. */
    public long sequence;

    @Nullable Failure failure;

    /** The sends, receives, client copies and worker tasks that use its memory now. */
    int outstanding;

    /** The highest pod whose query for a turn this pod has sent, or -1. */
    int turnQueryOrigin;

    /** Set while it must not complete after its last slice. Whoever clears it calls {@link #completeIfDone}. */
    protected boolean awaitsAck;

    /** Whether each rank in turn reduces its input into the first one's staged output, and stages no copy of it. */
    protected boolean combinesInputs;

    private final List<Slice> inFlight = new ArrayList<>();
    private @Nullable Slice waitingForMemory;
    private int window;
    private long slices;
    private long nextSlice;
    private long progressNs;
    private boolean fenced;
    private boolean quarantined;

    protected Pipeline(PipelineTable table) {
        this.table = table;
        exchange = new Exchange(this, table.links, table.scheduler.messages);
    }

    /** Writes the steps of one slice. Slices are planned once each, in order. */
    protected abstract void plan(long slice, Schedule schedule);

    /** Adds the job's pods that take part. */
    protected abstract void addPods(BitSet pods);

    /** The job's number for a pod that a schedule names. A transfer between two ranks uses those numbers itself. */
    protected int jobPod(int pod) {
        return pod;
    }

    /** The job's ranks that take part at a pod that a schedule names. In a transfer, that is the other rank. */
    protected List<Integer> ranksAt(int pod) {
        return List.of(calls.getFirst().jobPeer());
    }

    /** How many slices may be in flight, if all its buffers are in shared memory: enough to keep the workers busy. */
    protected int window() {
        int workers = table.scheduler.reducers.size;
        return workers > 0 && isBulk() ? TRANSFER_WINDOW : Math.max(STREAMED_WINDOW, 2 * workers);
    }

    /**
     * Whether it moves so much between pods that one slice's latency is hidden by the others. The engine's thread then touches
     * as little of the data as it can. Every pod must give the same answer.
     */
    protected boolean isBulk() {
        return false;
    }

    /** All its data has moved, so it must complete its calls. */
    protected abstract void onComplete();

    /** Called when a slice has its memory, before its first step. */
    protected void onSliceAllocated(Slice slice) {}

    /** Called when an EXPECT_SIZE step finds that another rank has planned a different size. */
    protected void onSizeMismatch(Schedule.Step step, long otherBytes) {}

    /** Called when it has failed and nothing uses its memory any more. */
    protected void onDrained() {}

    public void onFrame(Frame frame) {
        exchange.onFrame(frame);
    }

    public final Signature signature() {
        return calls.getFirst().signature;
    }

    /** Starts to move the data of {@link #calls}. */
    protected final void begin(long number, long sliceCount) {
        communicator = calls.getFirst().member.communicator;
        sequence = number;
        slices = sliceCount;
        window = isStreamed() ? STREAMED_WINDOW : window();
        nextSlice = 0;
        turnQueryOrigin = -1;
        noteProgress();
        for (int i = 0; i < calls.size(); i++) {
            calls.get(i).pipeline = this;
        }
        exchange.clear();
        table.add(this);
        startSlices();
    }

    @Override
    public final long progressNs() {
        return table.turns.progressNs(this, progressNs);
    }

    final void noteProgress() {
        progressNs = table.clock.nowNs();
        table.turns.onProgress(this, progressNs);
    }

    final void onSliceEnded(Slice slice) {
        fenced &= !slice.schedule.isFence();
        inFlight.remove(slice);
        table.scheduler.release(slice);
        table.turns.onMemoryFreed();
        noteProgress();
        startSlices();
        completeIfDone();
    }

    protected final void completeIfDone() {
        if (nextSlice == slices && inFlight.isEmpty() && !awaitsAck) {
            table.remove(this);
            onComplete();
        }
    }

    protected final void succeedAll() {
        for (int i = 0; i < calls.size(); i++) {
            calls.get(i).succeed();
        }
        calls.clear();
    }

    /** Its calls fail only later, in {@link #drain}, since one of its steps may be running now. */
    final void fail(Failure cause) {
        failure = cause;
        noteProgress();
        exchange.abort(cause);
    }

    /** Fails the calls of a failed pipeline when it can, and returns true once nothing uses its memory. */
    final boolean drain() {
        Failure cause = Objects.requireNonNull(failure);
        if (outstanding == 0) {
            inFlight.forEach(table.scheduler::release);
            table.turns.onMemoryFreed();
            calls.forEach(call -> call.fail(cause));
            onDrained();
            return true;
        }
        boolean aborted = communicator.job.abortCause != null;
        if (!quarantined && (aborted || table.clock.elapsedNs(progressNs) >= DRAIN_TIMEOUT_NS)) {
            quarantined = true;
            calls.forEach(call -> call.failInQuarantine(cause));
        }
        return false;
    }

    /** Whether its oldest slice waits for a rank of this pod to copy data. */
    public final boolean awaitsLocalCopy() {
        return !inFlight.isEmpty() && !inFlight.getFirst().copying.isEmpty();
    }

    @Override
    public final List<Integer> waitingFor() {
        if (awaitsLocalCopy()) {
            return List.of(inFlight.getFirst().copying.getFirst().member.local.rank);
        }
        int pod = inFlight.isEmpty() ? -1 : inFlight.getFirst().awaitedPod();
        return pod < 0 ? List.of() : ranksAt(pod);
    }

    @Override
    public final void timeOut(String timedOut) {
        Job job = communicator.job;
        List<Integer> ranks = waitingFor();
        if (ranks.isEmpty()) {
            String why = isStarved()
                    ? ", waiting at " + job.describePod(job.self) + " for memory that other calls hold"
                    : "";
            communicator.fail(new Failure(Errors.TIMEOUT, timedOut + why + "."));
            return;
        }
        String awaited = job.podOf(ranks.getFirst()) == job.self
                ? job.describe(ranks) + " to copy its data; the process may be stopped."
                : "data of " + job.describe(ranks) + "; the path between them may be blocked.";
        String text = timedOut + " at " + job.describePod(job.self) + ", waiting for " + awaited;
        communicator.fail(new Failure(Errors.TIMEOUT, text, ranks.getFirst()));
    }

    private boolean isStreamed() {
        for (int i = 0; i < calls.size(); i++) {
            if (calls.get(i).input.isStreamed() || calls.get(i).output.isStreamed()) {
                return true;
            }
        }
        return false;
    }

    final boolean isStarved() {
        return waitingForMemory != null && inFlight.isEmpty();
    }

    final void startSlices() {
        while (nextSlice < slices && inFlight.size() < window && !fenced && failure == null) {
            Slice slice = waitingForMemory;
            if (slice == null) {
                slice = table.scheduler.acquire(this, nextSlice);
                plan(nextSlice, slice.schedule);
            }
            boolean oldest = inFlight.isEmpty();
            if (!slice.memory.acquire(oldest, oldest && table.turns.isFirst(this))) {
                waitingForMemory = slice;
                if (oldest) {
                    table.turns.request(this);
                }
                return;
            }
            waitingForMemory = null;
            nextSlice++;
            fenced = slice.schedule.isFence();
            inFlight.add(slice);
            onSliceAllocated(slice);
            slice.start();
        }
    }
}
