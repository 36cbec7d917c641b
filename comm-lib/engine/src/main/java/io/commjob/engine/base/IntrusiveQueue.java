package io.commjob.engine.base;

import org.jspecify.annotations.Nullable;

/** A queue whose elements carry their own links: walking it and removing from its middle allocate nothing. */
public final class IntrusiveQueue<T extends IntrusiveQueue.Node<T>> {
    /** An element. It is in at most one queue at a time. */
    public abstract static class Node<T extends Node<T>> {
        public @Nullable T next;

        @Nullable T previous;
    }

    private @Nullable T first;
    private @Nullable T last;

    public @Nullable T first() {
        return first;
    }

    public boolean isEmpty() {
        return first == null;
    }

    public void add(T element) {
        element.previous = last;
        element.next = null;
        if (last == null) {
            first = element;
        } else {
            last.next = element;
        }
        last = element;
    }

    public void remove(T element) {
        if (element.previous == null) {
            first = element.next;
        } else {
            element.previous.next = element.next;
        }
        if (element.next == null) {
            last = element.previous;
        } else {
            element.next.previous = element.previous;
        }
        element.next = null;
        element.previous = null;
    }

    public @Nullable T poll() {
        T element = first;
        if (element != null) {
            remove(element);
        }
        return element;
    }
}
