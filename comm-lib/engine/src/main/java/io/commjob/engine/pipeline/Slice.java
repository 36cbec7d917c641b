package io.commjob.engine.pipeline;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.commjob.channel.Errors;
import io.commjob.channel.Reply;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.engine.base.Failure;
import io.commjob.engine.base.IntrusiveQueue;
import io.commjob.engine.call.Call;
import io.commjob.engine.channel.CopyRequests;
import io.commjob.engine.memory.SlicePool;
import io.commjob.engine.system.Native;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** One slice of a pipeline. It fetches streamed inputs, runs the steps of its schedule, and delivers streamed outputs. */
public final class Slice extends IntrusiveQueue.Node<Slice> implements CopyRequests.Listener {
    private static final int NO_STEP = -1;
    private static final int ALL_STEPS = -2;

    final Schedule schedule = new Schedule();
    final SliceMemory memory;

    @SuppressWarnings("NullAway.Init") // Set by reset().
    Pipeline pipeline;

    long index;
    boolean queued;

    /** The call of each client copy that is in flight. */
    final List<Call> copying = new ArrayList<>();

    private final SliceScheduler scheduler;
    private final LocalSteps localSteps = new LocalSteps(this);
    private boolean[] inFlight = new boolean[16];

    /** If the members combine their inputs, the one whose turn it is. */
    private int fetching;

    private int messages;
    private int nextStep;
    private int awaited;
    private boolean delivering;

    Slice(SliceScheduler scheduler, SlicePool pool) {
        this.scheduler = scheduler;
        memory = new SliceMemory(this, pool);
    }

    void reset(Pipeline of, long number) {
        pipeline = of;
        index = number;
        schedule.clear();
        copying.clear();
        fetching = 0;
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
        if (pipeline.combinesInputs && fetching < pipeline.calls.size() - 1) {
            fetching++;
            startCopies(Schedule.Space.INPUT, Reply.COMBINE);
            return;
        }
        while (nextStep < schedule.steps() && pipeline.failure == null) {
            Schedule.Step step = schedule.step(nextStep);
            if (LocalSteps.isLocal(step)) {
                if (!runLocalSteps()) {
                    return;
                }
            } else if (step.action == Schedule.Action.AWAIT && inFlight[step.first]) {
                awaited = step.first;
                return;
            } else {
                perform(step);
                nextStep++;
            }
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

    void onTaskEnded() {
        pipeline.outstanding--;
        if (pipeline.failure == null) {
            pipeline.noteProgress();
            scheduler.enqueue(this);
        }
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

    /** Returns false if they have become a task, whose end the slice must wait for. */
    private boolean runLocalSteps() {
        nextStep = localSteps.select(nextStep);
        if (scheduler.reducers.hasRoom() && localSteps.isWorthATask()) {
            pipeline.outstanding++;
            scheduler.reducers.submit(localSteps, localSteps.isWholeSlice());
            return false;
        }
        localSteps.run();
        return true;
    }

    private void perform(Schedule.Step step) {
        switch (step.action) {
            case SEND -> pipeline.exchange.send(this, nextStep, step, memory.address(step.source));
            case RECEIVE -> pipeline.exchange.receive(this, nextStep, step, memory.address(step.target));
            case PUT_SIZE -> Native.MEMORY.set(JAVA_LONG_UNALIGNED, memory.address(step.target), step.bytes);
            case EXPECT_SIZE -> expectSize(step);
            default -> {}
        }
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
                int member = direction == Reply.COMBINE ? fetching : slot.member;
                Call call = pipeline.calls.get(member);
                any = true;
                copying.add(call);
                pipeline.outstanding++;
                call.session.copies.start(
                        direction,
                        call.request,
                        member,
                        slot.offset,
                        memory.holderOf(i),
                        memory.clientAddress(i),
                        slot.bytes,
                        this);
            }
        }
        return any;
    }
}
