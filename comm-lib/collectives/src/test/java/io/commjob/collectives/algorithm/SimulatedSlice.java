package io.commjob.collectives.algorithm;

import static io.commjob.collectives.algorithm.ScheduleRules.require;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.commjob.collectives.algorithm.Schedule.Slot;
import io.commjob.collectives.algorithm.Schedule.Space;
import io.commjob.collectives.algorithm.Schedule.Step;
import io.commjob.collectives.kernel.Reducer;
import io.commjob.collectives.kernel.Reducers;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * One slice running on one simulated pod. A transfer owns its memory until the schedule waits for it: only then does a
 * receive's data appear, and until then a send's must stay as it was.
 */
final class SimulatedSlice {
    private static final byte GARBAGE = (byte) 0xA7;

    /** The pods that this slice has heard from, directly or indirectly. */
    final BitSet heard = new BitSet();

    final Schedule schedule = new Schedule();

    private final Simulation simulation;
    private final PodCall call;
    private final long index;
    private final Arena arena = Arena.ofConfined();
    private final MemorySegment[] slots;
    /** For each output that is staged, the part of the rank's buffer that gets it at the end. */
    private final MemorySegment[] destinations;

    private final Map<Integer, Simulation.Message> transfers = new LinkedHashMap<>();

    /** They run last, which gives a wrong result if a later step has written a source or read a target. */
    private final List<Step> fanOuts = new ArrayList<>();

    private int next;

    SimulatedSlice(Simulation simulation, Algorithm algorithm, PodCall call, long index) {
        this.simulation = simulation;
        this.call = call;
        this.index = index;
        heard.set(call.pod());
        algorithm.plan(call, index, schedule);
        ScheduleRules.check(call, schedule);

        slots = new MemorySegment[schedule.slots()];
        destinations = new MemorySegment[slots.length];
        for (int number = 0; number < slots.length; number++) {
            Slot slot = schedule.slot(number);
            if (slot.space == Space.SCRATCH) {
                slots[number] = arena.allocate(slot.bytes).fill(GARBAGE);
                continue;
            }
            int rank = call.rankOf(slot.member);
            MemorySegment range = simulation.memory(rank).claim(slot, index);
            if (!simulation.isStaged(rank)) {
                slots[number] = range;
            } else if (slot.space == Space.INPUT) {
                slots[number] = arena.allocate(slot.bytes).copyFrom(range);
            } else {
                slots[number] = arena.allocate(slot.bytes).fill(GARBAGE);
                destinations[number] = range;
            }
        }
    }

    /** Runs until it must wait, and tells whether it has ended. */
    boolean advance() {
        for (; next < schedule.steps(); next++) {
            if (!run(schedule.step(next))) {
                return false;
            }
        }
        while (!transfers.isEmpty()) {
            if (!finish(transfers.keySet().iterator().next())) {
                return false;
            }
        }
        fanOuts.forEach(step -> target(step, step.source).copyFrom(range(step.source, step.bytes)));
        for (int number = 0; number < slots.length; number++) {
            if (destinations[number] != null) {
                destinations[number].copyFrom(slots[number]);
            }
        }
        arena.close();
        return true;
    }

    private boolean run(Step step) {
        switch (step.action) {
            case SEND -> {
                byte[] data = range(step.source, step.bytes).toArray(JAVA_BYTE);
                transfers.put(
                        next,
                        simulation.send(new Simulation.Route(call.pod(), step.first, index, step.second), data, heard));
            }
            case RECEIVE -> {
                range(step.target, step.bytes).fill(GARBAGE);
                transfers.put(
                        next, simulation.receive(new Simulation.Route(step.first, call.pod(), index, step.second)));
            }
            case AWAIT -> {
                require(transfers.containsKey(step.first), "a step waits for no open transfer");
                return finish(step.first);
            }
            case COPY -> target(step, step.source).copyFrom(range(step.source, step.bytes));
            case FAN_OUT -> fanOuts.add(step);
            case REDUCE -> {
                long[] sources = new long[step.second];
                for (int operand = 0; operand < sources.length; operand++) {
                    target(step, schedule.operandAt(step.first + operand));
                    sources[operand] = range(schedule.operandAt(step.first + operand), step.bytes)
                            .address();
                }
                reducer().reduce(range(step.target, step.bytes).address(), sources, sources.length, step.bytes);
            }
            case DIVIDE -> reducer().divide(range(step.target, step.bytes).address(), step.bytes, step.first);
            case WIDEN, NARROW -> throw new AssertionError("ScheduleRules allows no " + step.action);
            case PUT_SIZE -> range(step.target, Long.BYTES).set(JAVA_LONG_UNALIGNED, 0, step.bytes);
            case EXPECT_SIZE -> {
                require(schedule.isFence(), "sizes are compared outside a fence");
                if (range(step.source, Long.BYTES).get(JAVA_LONG_UNALIGNED, 0) != step.bytes) {
                    simulation.noteMismatch(step.first, step.second);
                    return false;
                }
            }
        }
        return true;
    }

    private boolean finish(int number) {
        Simulation.Message message = transfers.get(number);
        Step step = schedule.step(number);
        if (step.action == Schedule.Action.SEND) {
            if (!message.delivered && !message.eager) {
                return false;
            }
            require(
                    Arrays.equals(range(step.source, step.bytes).toArray(JAVA_BYTE), message.data),
                    "memory changed while it was being sent");
        } else {
            if (!message.delivered) {
                return false;
            }
            require(message.data.length == step.bytes, "the two ends disagree on a message's size");
            MemorySegment target = range(step.target, step.bytes);
            for (byte value : target.toArray(JAVA_BYTE)) {
                require(value == GARBAGE, "memory changed while it was being received into");
            }
            target.copyFrom(MemorySegment.ofArray(message.data));
            heard.or(message.heard);
        }
        transfers.remove(number);
        return true;
    }

    /** A step's target, which must either equal the source or not overlap it. */
    private MemorySegment target(Step step, long source) {
        MemorySegment target = range(step.target, step.bytes);
        long distance = Math.abs(target.address() - range(source, step.bytes).address());
        require(distance == 0 || distance >= step.bytes, "a target overlaps part of a source");
        return target;
    }

    private MemorySegment range(long reference, long bytes) {
        return slots[Schedule.slotOf(reference)].asSlice(Schedule.offsetOf(reference), bytes);
    }

    private Reducer reducer() {
        return Reducers.of(call.type(), call.operator());
    }
}
