package io.commjob.transport;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import io.commjob.engine.api.TransportException;
import io.commjob.engine.system.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Lets one thread sleep in poll(2) on a library's file descriptor, and any thread wake it. */
public final class Poller implements AutoCloseable {
    /** Stands for a library that has no descriptor to sleep on. */
    public static final int NO_DESCRIPTOR = -1;

    private static final int DESCRIPTORS = 3;
    private static final int POLLFD_BYTES = 8;
    private static final int POLLFD_EVENTS = 4;
    private static final int POLLFD_REVENTS = 6;
    private static final int ADDED_POLLFD = 2 * POLLFD_BYTES;
    private static final short POLLIN = 1;

    private final MemorySegment descriptors = Arena.ofAuto().allocate(DESCRIPTORS * POLLFD_BYTES, Long.BYTES);
    private final MemorySegment one = Arena.ofAuto().allocateFrom(JAVA_LONG, 1);
    private final MemorySegment drained = Arena.ofAuto().allocate(JAVA_LONG);
    private final int eventFd = Libc.eventFd();
    private boolean closed;

    public Poller() {
        if (eventFd < 0) {
            throw new TransportException("The transport cannot open an eventfd: raise the limit on open files.");
        }
        descriptors.set(JAVA_INT, 0, eventFd);
        wakeOn(NO_DESCRIPTOR);
        for (long i = 0; i < DESCRIPTORS; i++) {
            descriptors.set(JAVA_SHORT, i * POLLFD_BYTES + POLLFD_EVENTS, POLLIN);
        }
    }

    /** Adds a descriptor to every sleep. */
    public void wakeOn(int descriptor) {
        descriptors.set(JAVA_INT, ADDED_POLLFD, descriptor);
    }

    /** Returns when the descriptor is readable, a wake-up is due, a signal arrives or the time is up. */
    public void sleep(int descriptor, int timeoutMs) {
        descriptors.set(JAVA_INT, POLLFD_BYTES, descriptor);
        Libc.poll(descriptors.address(), DESCRIPTORS, Math.max(0, timeoutMs));
        if (descriptors.get(JAVA_SHORT, POLLFD_REVENTS) != 0) {
            Libc.read(eventFd, drained.address(), Long.BYTES);
        }
    }

    /** Holds the lock so that it never writes to a descriptor number that has since been reused. */
    public synchronized void wakeUp() {
        if (!closed) {
            Libc.write(eventFd, one.address(), Long.BYTES);
        }
    }

    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            Libc.close(eventFd);
        }
    }
}
