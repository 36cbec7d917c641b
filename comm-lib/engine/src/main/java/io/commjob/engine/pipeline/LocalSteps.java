package io.commjob.engine.pipeline;

import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.kernel.Conversions;
import io.commjob.collectives.kernel.ElementType;
import io.commjob.collectives.kernel.Reducer;
import io.commjob.collectives.kernel.Reducers;
import io.commjob.engine.system.Native;

/** Runs a slice's copies and reductions: on the engine's thread, or a run of them as a task of the {@link ReducerPool}. */
final class LocalSteps extends ReducerPool.Task {
    /** Handing less than this to another thread takes longer than doing it. */
    private static final long MIN_TASK_BYTES = 64 << 10;

    /** Where the wait is hidden, only the cost of handing it over counts. */
    private static final long MIN_BULK_TASK_BYTES = 16 << 10;

    private final Slice slice;
    private long[] sources = new long[16];
    private int first;
    private int end;

    LocalSteps(Slice slice) {
        this.slice = slice;
    }

    static boolean isLocal(Schedule.Step step) {
        return switch (step.action) {
            case COPY, FAN_OUT, REDUCE, DIVIDE, WIDEN, NARROW -> true;
            default -> false;
        };
    }

    /** Takes the local steps that follow each other from one on, and returns the step after them. */
    int select(int from) {
        first = from;
        end = from;
        while (end < slice.schedule.steps() && isLocal(slice.schedule.step(end))) {
            end++;
        }
        return end;
    }

    boolean isWorthATask() {
        long bytes = 0;
        for (int i = first; i < end; i++) {
            bytes += bytesRead(slice.schedule.step(i));
        }
        return bytes >= (slice.pipeline.isBulk() ? MIN_BULK_TASK_BYTES : MIN_TASK_BYTES);
    }

    /** Whether the slice has no other steps, and so no message. */
    boolean isWholeSlice() {
        return first == 0 && end == slice.schedule.steps();
    }

    @Override
    void run() {
        SliceMemory memory = slice.memory;
        for (int i = first; i < end; i++) {
            Schedule.Step step = slice.schedule.step(i);
            switch (step.action) {
                case COPY -> Native.copy(memory.address(step.target), memory.address(step.source), step.bytes);
                case FAN_OUT -> memory.fanOut(step);
                case REDUCE -> reduce(step);
                case WIDEN ->
                    Conversions.widen(type(), memory.address(step.target), memory.address(step.source), step.bytes);
                case NARROW ->
                    Conversions.narrow(type(), memory.address(step.target), memory.address(step.source), step.bytes);
                default -> reducer().divide(memory.address(step.target), step.bytes, step.first);
            }
        }
    }

    @Override
    void onEnded() {
        slice.onTaskEnded();
    }

    private long bytesRead(Schedule.Step step) {
        SliceMemory memory = slice.memory;
        return switch (step.action) {
            case REDUCE -> step.bytes * step.second;
            case COPY -> memory.address(step.target) == memory.address(step.source) ? 0 : step.bytes;
            case FAN_OUT -> memory.needsNoCopy(step) ? 0 : step.bytes;
            default -> step.bytes;
        };
    }

    private void reduce(Schedule.Step step) {
        if (sources.length < step.second) {
            sources = new long[2 * step.second];
        }
        for (int i = 0; i < step.second; i++) {
            sources[i] = slice.memory.address(slice.schedule.operandAt(step.first + i));
        }
        reducer().reduce(slice.memory.address(step.target), sources, step.second, step.bytes);
    }

    private Reducer reducer() {
        return Reducers.of(
                slice.schedule.isWidened() ? ElementType.FLOAT32 : type(),
                slice.pipeline.signature().operator());
    }

    private ElementType type() {
        return slice.pipeline.signature().type();
    }
}
