package io.commjob.engine;

import org.jspecify.annotations.Nullable;

/** A queue whose elements carry their own links: walking it and removing from its middle allocate nothing. */
final class Chain<T extends Chain.Link<T>> {
    /** An element, of at most one chain at a time. */
    abstract static class Link<T extends Link<T>> {
        @Nullable
        T next;

        @Nullable
        T previous;
    }

    private @Nullable T first;
    private @Nullable T last;

    @Nullable
    T first() {
        return first;
    }

    boolean isEmpty() {
        return first == null;
    }

    void add(T element) {
        element.previous = last;
        element.next = null;
        if (last == null) {
            first = element;
        } else {
            last.next = element;
        }
        last = element;
    }

    void remove(T element) {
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

    @Nullable
    T poll() {
        T element = first;
        if (element != null) {
            remove(element);
        }
        return element;
    }
}
