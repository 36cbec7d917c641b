package io.commjob.collectives.algorithm;

import java.util.Arrays;

/**
 * What one pod does for one slice: the memory that it needs, and steps to run in order. Schedules are reused, so
 * planning allocates nothing once the arrays have grown.
 *
 * <p>Memory is declared as slots. A {@code long} reference holds a slot's index and an offset, so byte offsets may be
 * added to it. The engine maps each slot to a part of a rank's buffer, or to staging memory that is copied in before
 * the first step (inputs) or out after the last (outputs). So a schedule must never write an input, must write all of
 * an output, and must not read an output before writing it.
 *
 * <p>Sends and receives only start a transfer. {@link #await} waits for one, and the schedule ends when all are done.
 */
public final class Schedule {
    /** Messages between two pods in one slice are told apart by a tag below this. */
    public static final int TAGS = 1 << 17;

    /** Where a slot's memory comes from. */
    public enum Space {
        INPUT,
        OUTPUT,
        SCRATCH
    }

    /** What a step does; the methods of the same names say more. */
    public enum Action {
        SEND,
        RECEIVE,
        AWAIT,
        COPY,
        FAN_OUT,
        REDUCE,
        DIVIDE,
        WIDEN,
        NARROW,
        PUT_SIZE,
        EXPECT_SIZE
    }

    /** A range of one member's input or output, or of scratch memory. */
    public static final class Slot {
        public Space space = Space.SCRATCH;
        public int member;
        public long offset;
        public long bytes;
    }

    /** One step. The method that adds it says what the fields hold. */
    public static final class Step {
        public Action action = Action.AWAIT;
        public long target;
        public long source;
        public long bytes;
        public int first;
        public int second;
    }

    private Slot[] slots = new Slot[0];
    private Step[] steps = new Step[0];
    private long[] operands = new long[16];
    private int slotCount;
    private int stepCount;
    private int operandCount;
    private int operandsTaken;
    private boolean fence;
    private boolean widened;

    public void clear() {
        slotCount = 0;
        stepCount = 0;
        operandCount = 0;
        operandsTaken = 0;
        fence = false;
        widened = false;
    }

    /** Declares a range of a member's input. Adjacent ranges become one slot. */
    public long input(int member, long offset, long bytes) {
        return declare(Space.INPUT, member, offset, bytes);
    }

    /** Declares a range of a member's output; each byte at most once. */
    public long output(int member, long offset, long bytes) {
        return declare(Space.OUTPUT, member, offset, bytes);
    }

    public long scratch(long bytes) {
        return declare(Space.SCRATCH, 0, 0, bytes);
    }

    /** Starts a send of {@code bytes} at {@code source} to pod {@code first}, with tag {@code second}. */
    public int send(int pod, int tag, long source, long bytes) {
        return add(Action.SEND, 0, source, bytes, pod, tag);
    }

    /**
     * Starts a receive of exactly {@code bytes} into {@code target} from pod {@code first}, with tag {@code second}.
     * A large message is sent only once its receive has started, so start receives early.
     */
    public int receive(int pod, int tag, long target, long bytes) {
        return add(Action.RECEIVE, target, 0, bytes, pod, tag);
    }

    /** Waits for the send or receive at step {@code first}. */
    public void await(int step) {
        add(Action.AWAIT, 0, 0, 0, step, 0);
    }

    /** Copies between ranges that are disjoint or the same. */
    public void copy(long target, long source, long bytes) {
        if (bytes == 0) {
            return;
        }
        if (stepCount > 0) {
            Step last = steps[stepCount - 1];
            if (last.action == Action.COPY
                    && last.target + last.bytes == target
                    && last.source + last.bytes == source) {
                last.bytes += bytes;
                return;
            }
        }
        add(Action.COPY, target, source, bytes, 0, 0);
    }

    /**
     * Copies a final result to an output: no later step writes the source or reads the target. So a rank that streams its
     * output may as well take it from the source.
     */
    public void fanOut(long target, long source, long bytes) {
        add(Action.FAN_OUT, target, source, bytes, 0, 0);
    }

    /** Adds a source to the next {@link #reduce}. */
    public void operand(long source) {
        if (operandCount == operands.length) {
            operands = Arrays.copyOf(operands, operandCount * 2);
        }
        operands[operandCount++] = source;
    }

    /**
     * Combines the {@code second} operands that start at index {@code first}, left to right and in one pass, into
     * {@code target}, which may be one of them.
     */
    public void reduce(long target, long bytes) {
        add(Action.REDUCE, target, 0, bytes, operandsTaken, operandCount - operandsTaken);
        operandsTaken = operandCount;
    }

    /** Turns the sums at {@code target} into averages of {@code first} terms. */
    public void divide(long target, long bytes, int terms) {
        add(Action.DIVIDE, target, 0, bytes, terms, 0);
    }

    /** Writes {@code bytes}, the size of a block, as eight bytes at {@code target}. */
    public void putSize(long target, long bytes) {
        add(Action.PUT_SIZE, target, 0, bytes, 0, 0);
    }

    /**
     * Fails the call unless the size at {@code source}, which a rank of another pod put there, equals {@code bytes}.
     * The block goes from rank {@code first} to rank {@code second}; if both are of this pod, the size at
     * {@code source} is the sender's.
     */
    public void expectSize(long source, long bytes, int fromRank, int toRank) {
        add(Action.EXPECT_SIZE, 0, source, bytes, fromRank, toRank);
    }

    /**
     * Turns a plan for a {@link Widened} call into one for the call itself. Its inputs and outputs become scratch memory.
     * WIDEN steps before all others, and NARROW steps after them, convert {@code bytes} of the real ones.
     */
    public void widen() {
        widened = true;
        int plannedSteps = stepCount;
        int plannedSlots = slotCount;
        for (int slot = 0; slot < plannedSlots; slot++) {
            convert(slot, Space.INPUT);
        }
        int added = stepCount - plannedSteps;
        // The two reversals move the new steps to the front, in place.
        reverseSteps(0, stepCount);
        reverseSteps(added, stepCount);
        for (int step = added; step < stepCount; step++) {
            steps[step].first += steps[step].action == Action.AWAIT ? added : 0;
        }
        Steps.awaitAll(this, added, stepCount);
        for (int slot = 0; slot < plannedSlots; slot++) {
            convert(slot, Space.OUTPUT);
        }
    }

    /** Whether its reductions are on float32, whatever the call's type. */
    public boolean isWidened() {
        return widened;
    }

    /** Keeps later slices from starting until this one has ended. */
    public void fence() {
        fence = true;
    }

    public boolean isFence() {
        return fence;
    }

    public int slots() {
        return slotCount;
    }

    public Slot slot(int index) {
        return slots[index];
    }

    public int steps() {
        return stepCount;
    }

    public Step step(int index) {
        return steps[index];
    }

    public long operandAt(int index) {
        return operands[index];
    }

    public static int slotOf(long reference) {
        return (int) (reference >>> 32);
    }

    public static long offsetOf(long reference) {
        return reference & 0xFFFF_FFFFL;
    }

    /** A reference to the slot whose index is {@code slots} higher than that of {@code reference}. */
    public static long slotAfter(long reference, int slots) {
        return (long) (slotOf(reference) + slots) << 32;
    }

    private void reverseSteps(int from, int to) {
        for (int low = from, high = to - 1; low < high; low++, high--) {
            Step step = steps[low];
            steps[low] = steps[high];
            steps[high] = step;
        }
    }

    private void convert(int index, Space space) {
        Slot slot = slots[index];
        if (slot.space == space) {
            slot.space = Space.SCRATCH;
            long bytes = slot.bytes / Widened.FACTOR;
            long narrow = append(space, slot.member, slot.offset / Widened.FACTOR, bytes);
            long wide = (long) index << 32;
            if (space == Space.INPUT) {
                add(Action.WIDEN, wide, narrow, bytes, 0, 0);
            } else {
                add(Action.NARROW, narrow, wide, bytes, 0, 0);
            }
        }
    }

    private long declare(Space space, int member, long offset, long bytes) {
        if (slotCount > 0 && space != Space.SCRATCH) {
            Slot last = slots[slotCount - 1];
            if (last.space == space && last.member == member && last.offset + last.bytes == offset) {
                last.bytes += bytes;
                return ((long) (slotCount - 1) << 32) + last.bytes - bytes;
            }
        }
        return append(space, member, offset, bytes);
    }

    private long append(Space space, int member, long offset, long bytes) {
        if (slotCount == slots.length) {
            slots = Arrays.copyOf(slots, Math.max(8, slotCount * 2));
            Arrays.setAll(slots, i -> i < slotCount ? slots[i] : new Slot());
        }
        Slot slot = slots[slotCount];
        slot.space = space;
        slot.member = member;
        slot.offset = offset;
        slot.bytes = bytes;
        return (long) slotCount++ << 32;
    }

    private int add(Action action, long target, long source, long bytes, int first, int second) {
        if (stepCount == steps.length) {
            steps = Arrays.copyOf(steps, Math.max(8, stepCount * 2));
            Arrays.setAll(steps, i -> i < stepCount ? steps[i] : new Step());
        }
        Step step = steps[stepCount];
        step.action = action;
        step.target = target;
        step.source = source;
        step.bytes = bytes;
        step.first = first;
        step.second = second;
        return stepCount++;
    }
}
