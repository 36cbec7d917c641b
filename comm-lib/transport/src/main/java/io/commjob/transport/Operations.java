package io.commjob.transport;

import io.commjob.engine.api.Transport.Completion;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * A transport's sends and receives in flight. Native callbacks only mark them finished. Their completions run later, in
 * {@link #deliver}, where it is safe to throw or to call the library again. Operations are pooled, and the engine's
 * credits limit the pool's size.
 */
public final class Operations {
    public static final int ANY_PEER = -1;

    private final List<Operation> all = new ArrayList<>();
    private final ArrayDeque<Operation> free = new ArrayDeque<>();
    private final ArrayDeque<Operation> finished = new ArrayDeque<>();

    public Operation begin(int peer, long tag, long address, long bytes, Completion completion) {
        Operation operation = free.pollLast();
        if (operation == null) {
            operation = new Operation(all.size());
            all.add(operation);
        }
        operation.peer = peer;
        operation.tag = tag;
        operation.address = address;
        operation.bytes = bytes;
        operation.completion = completion;
        return operation;
    }

    public Operation get(int id) {
        return all.get(id);
    }

    public void succeed(Operation operation) {
        operation.finished = true;
        finished.addLast(operation);
    }

    public void fail(Operation operation, String reason) {
        operation.failure = reason;
        operation.finished = true;
        finished.addLast(operation);
    }

    /** Ends an operation without calling its completion. */
    public void release(Operation operation) {
        operation.completion = null;
        operation.failure = null;
        operation.finished = false;
        operation.request = 0;
        free.addLast(operation);
    }

    public boolean anyFinished() {
        return !finished.isEmpty();
    }

    /** Calls the completions of the finished operations. Any that finish meanwhile wait for the next call. */
    public int deliver() {
        int due = finished.size();
        for (int i = 0; i < due && !finished.isEmpty(); i++) {
            Operation operation = finished.removeFirst();
            Completion completion = Objects.requireNonNull(operation.completion);
            String failure = operation.failure;
            long bytes = operation.bytes;
            release(operation);
            if (failure == null) {
                completion.done(bytes);
            } else {
                completion.failed(failure);
            }
        }
        return due;
    }

    public List<Operation> unfinished() {
        return all.stream()
                .filter(operation -> operation.completion != null && !operation.finished)
                .toList();
    }

    /** Releases the finished operations without calling their completions. */
    public void dropFinished() {
        while (!finished.isEmpty()) {
            release(finished.removeFirst());
        }
    }
}
