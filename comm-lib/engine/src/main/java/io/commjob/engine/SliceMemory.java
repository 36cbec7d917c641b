package io.commjob.engine;

import io.commjob.collectives.algorithm.Schedule;
import io.commjob.engine.memory.RankArena;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Gives a slice's slots their addresses: in a rank's buffer, in its staging space, or in the engine's own memory. */
final class SliceMemory {
    /** Above this, only the oldest slice of each run gets private memory. */
    private static final long SPARE_BYTES = 32 << 20;

    private final Parts parts;
    private final Slice slice;
    private long[] addresses = new long[8];
    private int acquired;

    SliceMemory(Parts parts, Slice slice) {
        this.parts = parts;
        this.slice = slice;
    }

    /** All slots or none. An urgent slice always succeeds. */
    boolean acquire(boolean urgent) {
        Schedule schedule = slice.schedule;
        if (addresses.length < schedule.slots()) {
            addresses = Arrays.copyOf(addresses, 2 * schedule.slots());
        }
        for (; acquired < schedule.slots(); acquired++) {
            Schedule.Slot slot = schedule.slot(acquired);
            long address =
                    liesInResult(slot) ? addresses[0] + slot.offset - schedule.slot(0).offset : place(slot, urgent);
            if (address == RankArena.NO_ROOM) {
                release();
                return false;
            }
            addresses[acquired] = address;
        }
        return true;
    }

    void release() {
        while (acquired > 0) {
            Schedule.Slot slot = slice.schedule.slot(--acquired);
            long address = addresses[acquired];
            if (liesInResult(slot)) {
                continue;
            }
            if (isStreamed(slot) && arena(slot).isStaging(address)) {
                arena(slot).unstage(address, slot.bytes);
            } else if (slot.space == Schedule.Space.SCRATCH || isStreamed(slot)) {
                parts.memory.free(address, slot.bytes);
            }
        }
    }

    long address(long reference) {
        return addresses[Schedule.slotOf(reference)] + Schedule.offsetOf(reference);
    }

    long slotAddress(int slot) {
        return addresses[slot];
    }

    /** Whether the client must copy the slot in or out. */
    boolean isStreamed(Schedule.Slot slot) {
        Operand operand = operand(slot);
        return operand != null && operand.isStreamed() && slot.bytes > 0;
    }

    /** A call in place is staged in place too, which halves what it drags through the caches. */
    private boolean liesInResult(Schedule.Slot slot) {
        Schedule.Slot result = slice.schedule.slot(0);
        if (slot.space != Schedule.Space.INPUT
                || result.space != Schedule.Space.OUTPUT
                || slot.member != result.member) {
            return false;
        }
        Call call = slice.run.calls.get(slot.member);
        return call.inPlace
                && isStreamed(slot)
                && isStreamed(result)
                && call.input.bytes == call.output.bytes
                && slot.offset >= result.offset
                && slot.offset + slot.bytes <= result.offset + result.bytes;
    }

    private long place(Schedule.Slot slot, boolean urgent) {
        Operand operand = operand(slot);
        if (operand == null) {
            return urgent || parts.memory.usedBytes() < SPARE_BYTES
                    ? parts.memory.allocate(slot.bytes)
                    : RankArena.NO_ROOM;
        }
        if (slot.bytes > 0) {
            Objects.checkFromIndexSize(slot.offset, slot.bytes, operand.bytes);
        }
        if (!isStreamed(slot)) {
            return operand.address + slot.offset;
        }
        long staged = arena(slot).stage(slot.bytes);
        return staged == RankArena.NO_ROOM && urgent ? parts.memory.allocate(slot.bytes) : staged;
    }

    private @Nullable Operand operand(Schedule.Slot slot) {
        return switch (slot.space) {
            case INPUT -> slice.run.calls.get(slot.member).input;
            case OUTPUT -> slice.run.calls.get(slot.member).output;
            case SCRATCH -> null;
        };
    }

    private RankArena arena(Schedule.Slot slot) {
        return slice.run.calls.get(slot.member).member.local.arena;
    }
}
