package io.commjob.engine.base;

import java.util.ArrayDeque;
import java.util.function.Supplier;

/** Objects kept for reuse, up to a limit, so that a burst does not stay in memory. */
public final class ObjectPool<T> {
    private final ArrayDeque<T> idle = new ArrayDeque<>();
    private final Supplier<T> factory;
    private final int limit;

    public ObjectPool(int limit, Supplier<T> factory) {
        this.limit = limit;
        this.factory = factory;
    }

    public T acquire() {
        T object = idle.pollLast();
        return object != null ? object : factory.get();
    }

    public void release(T object) {
        if (idle.size() < limit) {
            idle.addLast(object);
        }
    }
}
