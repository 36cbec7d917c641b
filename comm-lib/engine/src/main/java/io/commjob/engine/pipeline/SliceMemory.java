package io.commjob.engine.pipeline;

import static io.commjob.channel.RangeAllocator.NO_ROOM;

import io.commjob.collectives.algorithm.Schedule;
import io.commjob.engine.call.Call;
import io.commjob.engine.call.Operand;
import io.commjob.engine.channel.LocalRank;
import io.commjob.engine.memory.RankArena;
import io.commjob.engine.memory.SlicePool;
import io.commjob.engine.system.Native;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Gives a slice's slots their addresses: in a rank's buffer, in its staging space, or in the engine's own memory. */
final class SliceMemory {
    private final Slice slice;
    private final SlicePool pool;
    private long[] addresses = new long[8];

    /** For each slot, the one in whose memory its bytes end up, and their address there. */
    private int[] holders = new int[8];

    private long[] results = new long[8];
    private int acquired;

    SliceMemory(Slice slice, SlicePool pool) {
        this.slice = slice;
        this.pool = pool;
    }

    /** Gets memory for all slots or for none. Only a pipeline's oldest slice takes private memory in place of staging space. */
    boolean acquire(boolean oldest, boolean mayUseReserve) {
        Schedule schedule = slice.schedule;
        if (addresses.length < schedule.slots()) {
            addresses = Arrays.copyOf(addresses, 2 * schedule.slots());
            holders = new int[addresses.length];
            results = new long[addresses.length];
        }
        for (; acquired < schedule.slots(); acquired++) {
            Schedule.Slot slot = schedule.slot(acquired);
            long address = sharesOutput(slot)
                    ? addresses[0] + slot.offset - schedule.slot(0).offset
                    : place(slot, oldest, mayUseReserve);
            if (address == NO_ROOM) {
                release();
                return false;
            }
            addresses[acquired] = address;
            holders[acquired] = acquired;
            results[acquired] = address;
        }
        return true;
    }

    void release() {
        while (acquired > 0) {
            Schedule.Slot slot = slice.schedule.slot(--acquired);
            long address = addresses[acquired];
            if (sharesOutput(slot)) {
                continue;
            }
            if (isStreamed(slot) && arena(slot).isStaging(address)) {
                arena(slot).staging.free(address, slot.bytes);
            } else if (slot.space == Schedule.Space.SCRATCH || isStreamed(slot)) {
                pool.free(address, slot.bytes);
            }
        }
    }

    long address(long reference) {
        return addresses[Schedule.slotOf(reference)] + Schedule.offsetOf(reference);
    }

    long slotAddress(int slot) {
        return addresses[slot];
    }

    void fanOut(Schedule.Step step) {
        if (needsNoCopy(step)) {
            holders[Schedule.slotOf(step.target)] = Schedule.slotOf(step.source);
            results[Schedule.slotOf(step.target)] = address(step.source);
        } else {
            Native.copy(address(step.target), address(step.source), step.bytes);
        }
    }

    /** Whether the rank that a fan-out is for can read the source itself, which it can in any rank's staging space. */
    boolean needsNoCopy(Schedule.Step fanOut) {
        int source = Schedule.slotOf(fanOut.source);
        Schedule.Slot output = slice.schedule.slot(Schedule.slotOf(fanOut.target));
        Schedule.Slot result = slice.schedule.slot(source);
        return fanOut.bytes == output.bytes
                && isStreamed(output)
                && isStreamed(result)
                && arena(result).isStaging(addresses[source])
                && slice.pipeline.calls.get(output.member).session.mapsOtherArenas();
    }

    /** Where the client of a streamed slot copies to or from. */
    long clientAddress(int slot) {
        return results[slot];
    }

    /** The rank whose staging space has that address, if any has. */
    LocalRank holderOf(int slot) {
        return slice.pipeline.calls.get(slice.schedule.slot(holders[slot]).member).member.local;
    }

    /** Whether the client must copy the slot in or out. */
    boolean isStreamed(Schedule.Slot slot) {
        Operand operand = operand(slot);
        return operand != null && operand.isStreamed() && slot.bytes > 0;
    }

    /** The input of a call in place is staged in its output's slot, which halves the bytes that pass through the caches. */
    private boolean sharesOutput(Schedule.Slot slot) {
        Schedule.Slot result = slice.schedule.slot(0);
        if (slot.space != Schedule.Space.INPUT
                || result.space != Schedule.Space.OUTPUT
                || slot.member != result.member) {
            return false;
        }
        Call call = slice.pipeline.calls.get(slot.member);
        return (call.inPlace || slice.pipeline.combinesInputs)
                && isStreamed(slot)
                && isStreamed(result)
                && call.input.bytes == call.output.bytes
                && slot.offset >= result.offset
                && slot.offset + slot.bytes <= result.offset + result.bytes;
    }

    private long place(Schedule.Slot slot, boolean oldest, boolean mayUseReserve) {
        Operand operand = operand(slot);
        if (operand == null) {
            return pool.allocate(slot.bytes, mayUseReserve);
        }
        if (slot.bytes > 0) {
            Objects.checkFromIndexSize(slot.offset, slot.bytes, operand.bytes);
        }
        if (!isStreamed(slot)) {
            return operand.address + slot.offset;
        }
        long staged = arena(slot).staging.allocate(slot.bytes);
        return staged == NO_ROOM && oldest ? pool.allocate(slot.bytes, mayUseReserve) : staged;
    }

    private @Nullable Operand operand(Schedule.Slot slot) {
        return switch (slot.space) {
            case INPUT -> slice.pipeline.calls.get(slot.member).input;
            case OUTPUT -> slice.pipeline.calls.get(slot.member).output;
            case SCRATCH -> null;
        };
    }

    private RankArena arena(Schedule.Slot slot) {
        return slice.pipeline.calls.get(slot.member).member.local.arena;
    }
}
