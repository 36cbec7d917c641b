package io.commjob.collectives.algorithm;

import io.commjob.collectives.algorithm.Schedule.Slot;
import io.commjob.collectives.algorithm.Schedule.Space;
import io.commjob.collectives.algorithm.Schedule.Step;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;

/** The rules for a schedule that can be checked without running it. */
final class ScheduleRules {
    private ScheduleRules() {}

    static void check(Collective call, Schedule schedule) {
        long[] memberBytes = new long[call.placement().members(call.pod())];
        for (int index = 0; index < schedule.slots(); index++) {
            Slot slot = schedule.slot(index);
            require(slot.bytes >= 0 && slot.offset >= 0, "a slot is negative");
            if (slot.space != Space.SCRATCH) {
                memberBytes[slot.member] += slot.bytes;
            }
        }
        require(LongStream.of(memberBytes).allMatch(bytes -> bytes <= 2 << 20), "a member's slots exceed 2 MiB");
        require(scratchBytes(schedule) <= 8 << 20, "scratch exceeds 8 MiB");

        Set<List<Object>> messages = new HashSet<>();
        for (int index = 0; index < schedule.steps(); index++) {
            Step step = schedule.step(index);
            switch (step.action) {
                case SEND, RECEIVE -> {
                    require(
                            step.first != call.pod()
                                    && step.first >= 0
                                    && step.first < call.placement().pods(),
                            "no such peer");
                    require(step.second >= 0 && step.second < Schedule.TAGS, "no such tag");
                    require(messages.add(List.of(step.action, step.first, step.second)), "a tag is used twice");
                    boolean sends = step.action == Schedule.Action.SEND;
                    checkRange(schedule, sends ? step.source : step.target, step.bytes, !sends);
                }
                case AWAIT -> require(step.first < index, "a step waits for a later one");
                case COPY, FAN_OUT -> {
                    checkRange(schedule, step.source, step.bytes, false);
                    checkRange(schedule, step.target, step.bytes, true);
                }
                case REDUCE, DIVIDE -> {
                    require(step.bytes % call.type().bytes() == 0, "a step splits an element");
                    checkRange(schedule, step.target, step.bytes, true);
                    for (int operand = 0; operand < step.second; operand++) {
                        checkRange(schedule, schedule.operandAt(step.first + operand), step.bytes, false);
                    }
                }
                case WIDEN, NARROW -> require(false, "an algorithm converts types, which only the engine may add");
                case PUT_SIZE -> checkRange(schedule, step.target, Long.BYTES, true);
                case EXPECT_SIZE -> checkRange(schedule, step.source, Long.BYTES, false);
            }
        }
    }

    static long scratchBytes(Schedule schedule) {
        long bytes = 0;
        for (int index = 0; index < schedule.slots(); index++) {
            bytes += schedule.slot(index).space == Space.SCRATCH ? schedule.slot(index).bytes : 0;
        }
        return bytes;
    }

    static void require(boolean holds, String otherwise) {
        if (!holds) {
            throw new AssertionError(otherwise);
        }
    }

    private static void checkRange(Schedule schedule, long reference, long bytes, boolean written) {
        int index = Schedule.slotOf(reference);
        require(index >= 0 && index < schedule.slots(), "no such slot");
        Slot slot = schedule.slot(index);
        require(bytes >= 0 && Schedule.offsetOf(reference) + bytes <= slot.bytes, "a step runs past its slot");
        require(!written || slot.space != Space.INPUT, "an input is written");
    }
}
