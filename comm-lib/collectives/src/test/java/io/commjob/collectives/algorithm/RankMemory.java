package io.commjob.collectives.algorithm;

import static io.commjob.collectives.algorithm.ScheduleRules.require;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.commjob.collectives.reference.Reference;
import io.commjob.collectives.reference.Scenario;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.BitSet;

/** One simulated rank's buffers, with checks on the slots that schedules declare in them. */
final class RankMemory {
    final MemorySegment input;
    final MemorySegment output;
    /** All of the buffer that holds the output. */
    final MemorySegment buffer;

    private final BitSet written = new BitSet();
    /** For an in-place call, the slice that touched each byte, counted from 1. */
    private final long[] owningSlice;

    RankMemory(Scenario scenario, Reference reference, int rank, Arena arena) {
        long width = scenario.type().bytes();
        buffer = arena.allocateFrom(JAVA_BYTE, reference.before(rank));
        if (scenario.isInPlace(rank)) {
            input = buffer.asSlice(scenario.inPlaceInputStart(rank) * width, scenario.inputLength(rank) * width);
            output = buffer.asSlice(scenario.inPlaceOutputStart(rank) * width, scenario.outputLength(rank) * width);
            owningSlice = new long[(int) buffer.byteSize()];
        } else {
            input = arena.allocateFrom(JAVA_BYTE, reference.input(rank));
            output = buffer;
            owningSlice = null;
        }
    }

    MemorySegment claim(Schedule.Slot slot, long slice) {
        boolean isOutput = slot.space == Schedule.Space.OUTPUT;
        MemorySegment range = (isOutput ? output : input).asSlice(slot.offset, slot.bytes);
        if (isOutput) {
            int next = written.nextSetBit((int) slot.offset);
            require(next < 0 || next >= slot.offset + slot.bytes, "a byte of output is declared twice");
            written.set((int) slot.offset, (int) (slot.offset + slot.bytes));
        }
        int start = (int) (range.address() - buffer.address());
        for (int at = start; owningSlice != null && at < start + slot.bytes; at++) {
            require(
                    owningSlice[at] == 0 || owningSlice[at] == slice + 1,
                    "two slices touch a byte of an in-place buffer");
            owningSlice[at] = slice + 1;
        }
        return range;
    }
}
