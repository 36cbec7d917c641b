package io.commjob.transport;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.Optional;

/** The few C library functions that the JDK does not offer. */
public final class Libc {
    private static final int RTLD_LAZY = 1;
    private static final int EFD_CLOEXEC_NONBLOCK = 0x80800;
    private static final int RLIMIT_MEMLOCK = 8;

    // A function ignores the registers past its own arguments, so all of these share one shape.
    private static final MethodHandle DLOPEN = function("dlopen");
    private static final MethodHandle DLERROR = function("dlerror");
    private static final MethodHandle SETENV = function("setenv");
    private static final MethodHandle GETRLIMIT = function("getrlimit");
    private static final MethodHandle EVENTFD = function("eventfd");
    private static final MethodHandle POLL = function("poll");
    private static final MethodHandle READ = function("read");
    private static final MethodHandle WRITE = function("write");
    private static final MethodHandle CLOSE = function("close");

    private Libc() {}

    /** Sets a variable for native code to read, unless the user has set it. */
    public static void setDefaultEnvironment(String name, String value) {
        try (Arena arena = Arena.ofConfined()) {
            long overwrite = 0;
            call(
                    SETENV,
                    arena.allocateFrom(name).address(),
                    arena.allocateFrom(value).address(),
                    overwrite);
        }
    }

    /** Loads a library, or gives the loader's own words for why not, which the JDK drops. */
    static Optional<String> loadProblem(String library) {
        try (Arena arena = Arena.ofConfined()) {
            if (call(DLOPEN, arena.allocateFrom(library).address(), RTLD_LAZY, 0) != 0) {
                return Optional.empty();
            }
            long message = call(DLERROR, 0, 0, 0);
            return Optional.of(message == 0 ? "the loader refuses " + library : Native.string(message));
        }
    }

    /** The bytes that this process may lock; {@link Long#MAX_VALUE} if there is no limit. */
    static long lockedMemoryLimit() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment limits = arena.allocate(JAVA_LONG, 2);
            call(GETRLIMIT, RLIMIT_MEMLOCK, limits.address(), 0);
            long soft = limits.get(JAVA_LONG, 0);
            return soft < 0 ? Long.MAX_VALUE : soft;
        }
    }

    static int eventFd() {
        return (int) call(EVENTFD, 0, EFD_CLOEXEC_NONBLOCK, 0);
    }

    static void poll(long descriptors, int count, int timeoutMs) {
        call(POLL, descriptors, count, timeoutMs);
    }

    static void read(int fd, long address, long bytes) {
        call(READ, fd, address, bytes);
    }

    static void write(int fd, long address, long bytes) {
        call(WRITE, fd, address, bytes);
    }

    static void close(int fd) {
        call(CLOSE, fd, 0, 0);
    }

    private static MethodHandle function(String name) {
        return Native.function(Linker.nativeLinker().defaultLookup(), name, 3);
    }

    private static long call(MethodHandle function, long first, long second, long third) {
        try {
            return (long) function.invokeExact(first, second, third);
        } catch (Throwable thrown) {
            throw Native.unexpected(thrown);
        }
    }
}
