package io.commjob.engine;

import java.util.ArrayDeque;
import java.util.function.Supplier;

/** Objects kept for reuse, up to a limit, so that a burst does not stay in memory. */
final class Pool<T> {
    private final ArrayDeque<T> idle = new ArrayDeque<>();
    private final Supplier<T> factory;
    private final int limit;

    Pool(int limit, Supplier<T> factory) {
        this.limit = limit;
        this.factory = factory;
    }

    T take() {
        T object = idle.pollLast();
        return object != null ? object : factory.get();
    }

    void giveBack(T object) {
        if (idle.size() < limit) {
            idle.addLast(object);
        }
    }
}
