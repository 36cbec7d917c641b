package io.commjob.engine.pipeline;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.commjob.channel.Errors;
import io.commjob.channel.Reply;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.kernel.Reducer;
import io.commjob.collectives.kernel.Reducers;
import io.commjob.engine.base.Failure;
import io.commjob.engine.base.IntrusiveQueue;
import io.commjob.engine.call.Call;
import io.commjob.engine.channel.CopyRequests;
import io.commjob.engine.memory.NativePool;
import io.commjob.engine.system.Native;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** One slice of a pipeline. It fetches streamed inputs, runs the steps of its schedule, and delivers streamed outputs. */
public final class Slice extends IntrusiveQueue.Node<Slice> implements CopyRequests.Listener {
    private static final int NO_STEP = -1;
    private static final int ALL_STEPS = -2;

    /** Handing less than this to another thread takes longer than doing it. */
    private static final long MIN_OFFLOAD_BYTES = 32 << 10;

    final Schedule schedule = new Schedule();
    final SliceMemory memory;
    /** Runs all the steps of a slice that {@link #isWorthOffloading}, on any thread. */
    final Runnable computation = this::compute;

    @SuppressWarnings("NullAway.Init") // Set by reset().
    Pipeline pipeline;

    long index;
    boolean queued;

    /** The call of each client copy that is in flight. */
    final List<Call> copying = new ArrayList<>();

    private final SliceScheduler scheduler;
    private boolean[] inFlight = new boolean[16];
    private long[] sources = new long[16];
    private int messages;
    private int nextStep;
    private int awaited;
    private boolean delivering;

    Slice(SliceScheduler scheduler, NativePool pool) {
        this.scheduler = scheduler;
        memory = new SliceMemory(this, pool);
    }

    void reset(Pipeline of, long number) {
        pipeline = of;
        index = number;
        schedule.clear();
        copying.clear();
        messages = 0;
        nextStep = 0;
        awaited = NO_STEP;
        delivering = false;
    }

    public void fill(int slot, long source, long bytes) {
        Native.copy(memory.slotAddress(slot), source, bytes);
    }

    void start() {
        if (inFlight.length < schedule.steps()) {
            inFlight = new boolean[2 * schedule.steps()];
        }
        Arrays.fill(inFlight, 0, schedule.steps(), false);
        if (!startCopies(Schedule.Space.INPUT, Reply.FETCH)) {
            scheduler.enqueue(this);
        }
    }

    /** Goes as far as it can without waiting. */
    void advance() {
        for (; nextStep < schedule.steps() && pipeline.failure == null; nextStep++) {
            Schedule.Step step = schedule.step(nextStep);
            if (step.action == Schedule.Action.AWAIT && inFlight[step.first]) {
                awaited = step.first;
                return;
            }
            perform(step);
        }
        if (pipeline.failure != null) {
            return;
        }
        if (messages > 0) {
            awaited = ALL_STEPS;
            return;
        }
        if (!delivering) {
            delivering = true;
            if (startCopies(Schedule.Space.OUTPUT, Reply.DELIVER)) {
                return;
            }
        }
        pipeline.onSliceEnded(this);
    }

    /** Whether all its steps are local copies and reductions, and large enough for another thread. */
    boolean isWorthOffloading() {
        if (nextStep > 0 || pipeline.failure != null) {
            return false;
        }
        long bytes = 0;
        for (int i = 0; i < schedule.steps(); i++) {
            Schedule.Step step = schedule.step(i);
            switch (step.action) {
                case COPY, REDUCE, DIVIDE -> bytes += step.bytes;
                default -> {
                    return false;
                }
            }
        }
        return bytes >= MIN_OFFLOAD_BYTES;
    }

    /** Counts a send or receive that did not end at once. */
    void messageStarted(int step) {
        inFlight[step] = true;
        messages++;
    }

    void messageEnded(int step) {
        inFlight[step] = false;
        messages--;
        pipeline.noteProgress();
        if (awaited == step || (awaited == ALL_STEPS && messages == 0)) {
            awaited = NO_STEP;
            scheduler.enqueue(this);
        }
    }

    @Override
    public boolean wantsCopies() {
        return pipeline.failure == null;
    }

    @Override
    public void onCopied(int member, boolean succeeded) {
        Call call = pipeline.calls.get(member);
        pipeline.outstanding--;
        copying.remove(copying.lastIndexOf(call));
        if (pipeline.failure != null) {
            return;
        }
        pipeline.noteProgress();
        if (!succeeded) {
            pipeline.communicator.fail(new Failure(
                    Errors.CLOSED,
                    "A buffer of rank " + call.member.local.rank + " was closed during its " + call.describe() + "."));
        } else if (copying.isEmpty()) {
            scheduler.enqueue(this);
        }
    }

    /** The pod of the message that it waits for, as the schedule names it, or -1. */
    int awaitedPod() {
        for (int step = Math.max(0, awaited); step < nextStep; step++) {
            if (inFlight[step]) {
                return schedule.step(step).first;
            }
        }
        return -1;
    }

    private void compute() {
        for (; nextStep < schedule.steps(); nextStep++) {
            perform(schedule.step(nextStep));
        }
    }

    private void perform(Schedule.Step step) {
        switch (step.action) {
            case SEND -> pipeline.exchange.send(this, nextStep, step, memory.address(step.source));
            case RECEIVE -> pipeline.exchange.receive(this, nextStep, step, memory.address(step.target));
            case AWAIT -> {}
            case COPY -> Native.copy(memory.address(step.target), memory.address(step.source), step.bytes);
            case REDUCE -> reduce(step);
            case DIVIDE -> reducer().divide(memory.address(step.target), step.bytes, step.first);
            case PUT_SIZE -> Native.MEMORY.set(JAVA_LONG_UNALIGNED, memory.address(step.target), step.bytes);
            case EXPECT_SIZE -> expectSize(step);
        }
    }

    private void reduce(Schedule.Step step) {
        if (sources.length < step.second) {
            sources = new long[2 * step.second];
        }
        for (int i = 0; i < step.second; i++) {
            sources[i] = memory.address(schedule.operandAt(step.first + i));
        }
        reducer().reduce(memory.address(step.target), sources, step.second, step.bytes);
    }

    private Reducer reducer() {
        return Reducers.of(pipeline.signature().type(), pipeline.signature().operator());
    }

    private void expectSize(Schedule.Step step) {
        long otherBytes = Native.MEMORY.get(JAVA_LONG_UNALIGNED, memory.address(step.source));
        if (otherBytes != step.bytes) {
            pipeline.onSizeMismatch(step, otherBytes);
        }
    }

    /** Returns whether there was anything to copy. */
    private boolean startCopies(Schedule.Space space, short direction) {
        boolean any = false;
        for (int i = 0; i < schedule.slots() && pipeline.failure == null; i++) {
            Schedule.Slot slot = schedule.slot(i);
            if (slot.space == space && memory.isStreamed(slot)) {
                Call call = pipeline.calls.get(slot.member);
                any = true;
                copying.add(call);
                pipeline.outstanding++;
                call.session.copies.start(
                        direction, call.request, slot.member, slot.offset, memory.slotAddress(i), slot.bytes, this);
            }
        }
        return any;
    }
}
