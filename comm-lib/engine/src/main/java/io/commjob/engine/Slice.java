package io.commjob.engine;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.commjob.channel.Errors;
import io.commjob.channel.Reply;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.engine.system.Native;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Carries out one schedule: has streamed inputs fetched, runs the steps, and has streamed outputs delivered. */
final class Slice extends Chain.Link<Slice> implements Copies.Listener {
    private static final int NO_STEP = -1;
    private static final int ALL_STEPS = -2;
    /** Less than this is done sooner than another thread hears of it. */
    private static final long LEAST_SHARED_BYTES = 32 << 10;

    final Schedule schedule = new Schedule();
    final SliceMemory memory;
    /** Runs all the steps of a slice that {@link #isWorthSharing}, on any thread. */
    final Runnable computation = this::compute;

    @SuppressWarnings("NullAway.Init") // Set by reset().
    Run run;

    long index;
    boolean queued;

    private final Parts parts;

    /** The call of each copy under way. */
    private final List<Call> copiers = new ArrayList<>();

    private boolean[] underWay = new boolean[16];
    private long[] sources = new long[16];
    private int messages;
    private int nextStep;
    private int awaited;
    private boolean delivering;

    Slice(Parts parts) {
        this.parts = parts;
        memory = new SliceMemory(parts, this);
    }

    void reset(Run of, long number) {
        run = of;
        index = number;
        schedule.clear();
        copiers.clear();
        messages = 0;
        nextStep = 0;
        awaited = NO_STEP;
        delivering = false;
    }

    void fill(int slot, long source, long bytes) {
        Native.copy(memory.slotAddress(slot), source, bytes);
    }

    void start() {
        if (underWay.length < schedule.steps()) {
            underWay = new boolean[2 * schedule.steps()];
        }
        Arrays.fill(underWay, 0, schedule.steps(), false);
        if (!startCopies(Schedule.Space.INPUT, Reply.FETCH)) {
            parts.scheduler.enqueue(this);
        }
    }

    /** Goes as far as it can without waiting. */
    void advance() {
        for (; nextStep < schedule.steps() && run.failure == null; nextStep++) {
            Schedule.Step step = schedule.step(nextStep);
            if (step.action == Schedule.Action.AWAIT && underWay[step.first]) {
                awaited = step.first;
                return;
            }
            perform(step);
        }
        if (run.failure != null) {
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
        run.onSliceEnded(this);
    }

    /** Whether it is about to do much work that touches nothing but its own memory. */
    boolean isWorthSharing() {
        if (nextStep > 0 || run.failure != null) {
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
        return bytes >= LEAST_SHARED_BYTES;
    }

    /** Counts a send or receive that did not end at once. */
    void messageStarted(int step) {
        underWay[step] = true;
        messages++;
    }

    void messageEnded(int step) {
        underWay[step] = false;
        messages--;
        run.noteProgress();
        if (awaited == step || (awaited == ALL_STEPS && messages == 0)) {
            awaited = NO_STEP;
            parts.scheduler.enqueue(this);
        }
    }

    @Override
    public boolean wantsCopies() {
        return run.failure == null;
    }

    @Override
    public void copied(Call call, boolean succeeded) {
        run.outstanding--;
        copiers.remove(copiers.lastIndexOf(call));
        if (run.failure != null) {
            return;
        }
        run.noteProgress();
        if (!succeeded) {
            run.context.fail(new Failure(
                    Errors.CLOSED,
                    "A buffer of rank " + call.member.local.rank + " was closed during its " + call.describe() + "."));
        } else if (copiers.isEmpty()) {
            parts.scheduler.enqueue(this);
        }
    }

    @Nullable
    Call awaitedCopier() {
        return copiers.isEmpty() ? null : copiers.getFirst();
    }

    /** The pod of the message that it waits for, as the schedule names it, or -1. */
    int awaitedPod() {
        for (int step = Math.max(0, awaited); step < nextStep; step++) {
            if (underWay[step]) {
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
            case SEND -> run.exchange.send(this, nextStep, step, memory.address(step.source));
            case RECEIVE -> run.exchange.receive(this, nextStep, step, memory.address(step.target));
            case AWAIT -> {}
            case COPY -> Native.copy(memory.address(step.target), memory.address(step.source), step.bytes);
            case REDUCE -> reduce(step);
            case DIVIDE -> run.reducer().divide(memory.address(step.target), step.bytes, step.first);
            case PUT_SIZE -> Native.MEMORY.set(JAVA_LONG_UNALIGNED, memory.address(step.target), step.bytes);
            case EXPECT_SIZE -> expectSize(step, Native.MEMORY.get(JAVA_LONG_UNALIGNED, memory.address(step.source)));
        }
    }

    private void reduce(Schedule.Step step) {
        if (sources.length < step.second) {
            sources = new long[2 * step.second];
        }
        for (int i = 0; i < step.second; i++) {
            sources[i] = memory.address(schedule.operandAt(step.first + i));
        }
        run.reducer().reduce(memory.address(step.target), sources, step.second, step.bytes);
    }

    private void expectSize(Schedule.Step step, long theirs) {
        if (theirs == step.bytes) {
            return;
        }
        Context context = run.context;
        Signature call = run.signature();
        boolean receivesHere = context.jobPodOf(step.second) == parts.job.self;
        long sent = (receivesHere ? theirs : step.bytes) / call.type().bytes();
        long expected = (receivesHere ? step.bytes : theirs) / call.type().bytes();
        context.collectives.disagree("in " + call.describe(context::jobRank) + " rank "
                + context.jobRank(step.first) + " sends " + sent + " elements to rank " + context.jobRank(step.second)
                + ", which expects " + expected);
    }

    /** Returns whether there were any. */
    private boolean startCopies(Schedule.Space space, short direction) {
        boolean any = false;
        for (int i = 0; i < schedule.slots() && run.failure == null; i++) {
            Schedule.Slot slot = schedule.slot(i);
            if (slot.space == space && memory.isStreamed(slot)) {
                Call call = run.calls.get(slot.member);
                any = true;
                copiers.add(call);
                run.outstanding++;
                call.session.copies.start(direction, call, slot.offset, memory.slotAddress(i), slot.bytes, this);
            }
        }
        return any;
    }
}
