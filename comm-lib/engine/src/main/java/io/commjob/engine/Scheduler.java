package io.commjob.engine;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Takes turns among the slices that can go on, and winds failed runs down. */
final class Scheduler {
    private final Pool<Slice> slices;
    private final Chain<Slice> ready = new Chain<>();
    private final List<Run> draining = new ArrayList<>();
    private int readyCount;

    /** Shared by all runs. */
    final Pool<Exchange.Message> messages = new Pool<>(1024, Exchange.Message::new);

    final Crew crew = new Crew(Math.min(Run.DEPTH, Runtime.getRuntime().availableProcessors()) - 1);

    Scheduler(Parts parts) {
        slices = new Pool<>(64, () -> new Slice(parts));
    }

    /** One turn for each slice that is ready now, so that no run keeps the loop to itself. Returns 0 if there was none. */
    int poll() {
        int turns = readyCount;
        if (turns > 1) {
            computeTogether();
        }
        for (int i = 0; i < turns; i++) {
            Slice slice = Objects.requireNonNull(ready.first());
            dequeue(slice);
            slice.advance();
        }
        for (int i = draining.size() - 1; i >= 0; i--) {
            Run run = draining.get(i);
            if (run.drain(Objects.requireNonNull(run.failure))) {
                draining.remove(i);
                turns++;
            }
        }
        return turns;
    }

    boolean isIdle() {
        return readyCount == 0;
    }

    /** Whether a failed run has yet to answer its calls. */
    boolean hasUnanswered() {
        return !draining.isEmpty() && draining.stream().anyMatch(run -> !run.isAnswered());
    }

    Slice slice(Run run, long index) {
        Slice slice = slices.take();
        slice.reset(run, index);
        return slice;
    }

    void enqueue(Slice slice) {
        slice.queued = true;
        ready.add(slice);
        readyCount++;
    }

    void recycle(Slice slice) {
        if (slice.queued) {
            dequeue(slice);
        }
        slice.memory.release();
        slices.giveBack(slice);
    }

    void drain(Run run) {
        draining.add(run);
    }

    private void computeTogether() {
        for (Slice slice = ready.first(); slice != null && crew.hasRoom(); slice = slice.next) {
            if (slice.isWorthSharing()) {
                crew.add(slice.computation);
            }
        }
        crew.finish();
    }

    private void dequeue(Slice slice) {
        slice.queued = false;
        ready.remove(slice);
        readyCount--;
    }
}
