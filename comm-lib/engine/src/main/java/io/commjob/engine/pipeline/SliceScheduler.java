package io.commjob.engine.pipeline;

import io.commjob.engine.base.IntrusiveQueue;
import io.commjob.engine.base.ObjectPool;
import io.commjob.engine.memory.SlicePool;
import java.util.Objects;

/** Runs the slices that are ready, in turn, so that no pipeline keeps the event loop to itself. */
final class SliceScheduler {
    final ObjectPool<Exchange.Message> messages = new ObjectPool<>(1024, Exchange.Message::new);
    final ReducerPool reducers;

    private final ObjectPool<Slice> slices;
    private final IntrusiveQueue<Slice> ready = new IntrusiveQueue<>();
    private int readyCount;

    SliceScheduler(SlicePool memory, ReducerPool reducers) {
        this.reducers = reducers;
        slices = new ObjectPool<>(64, () -> new Slice(this, memory));
    }

    /** Advances each slice that is ready now, and returns 0 if there was nothing to do. */
    int poll() {
        int turns = readyCount;

        for (int i = 0; i < turns; i++) {
            Slice slice = Objects.requireNonNull(ready.first());
            dequeue(slice);
            slice.advance();
        }
        return turns + reducers.poll();
    }

    boolean isIdle() {
        return readyCount == 0;
    }

    Slice acquire(Pipeline pipeline, long index) {
        Slice slice = slices.acquire();
        slice.reset(pipeline, index);
        return slice;
    }

    void enqueue(Slice slice) {
        slice.queued = true;
        ready.add(slice);
        readyCount++;
    }

    void release(Slice slice) {
        if (slice.queued) {
            dequeue(slice);
        }
        slice.memory.release();
        slices.release(slice);
    }

    private void dequeue(Slice slice) {
        slice.queued = false;
        ready.remove(slice);
        readyCount--;
    }
}
