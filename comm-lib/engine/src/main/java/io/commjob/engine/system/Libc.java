package io.commjob.engine.system;

import static io.commjob.engine.system.Native.call;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** The C library's functions that the JDK does not offer. */
public final class Libc {
    private static final int O_RDWR = 2;
    private static final int O_CLOEXEC = 0x80000;
    private static final int O_NONBLOCK = 0x800;
    private static final int S_IRWXU = 0700;
    private static final int RTLD_LAZY = 1;
    private static final int RLIMIT_MEMLOCK = 8;
    private static final int RLIMIT_BYTES = 16;
    private static final int EINTR = 4;
    private static final int ENOSPC = 28;
    private static final int THIS_THREAD = 0;
    private static final int CLOCK_PROCESS_CPUTIME_ID = 2;
    private static final int TIMESPEC_BYTES = 16;
    private static final int TIMESPEC_NANOS = 8;
    private static final int MAX_CPUS = 8192;
    private static final int PROT_READ = 1;
    private static final int PROT_WRITE = 2;
    private static final int MAP_PRIVATE = 2;
    private static final int MAP_ANONYMOUS = 0x20;
    private static final int AF_INET = 2;
    private static final int AF_INET6 = 10;
    private static final int SOCKADDR_BYTES = 128;
    private static final int SOCKADDR_PORT = 2;
    private static final int SOCKADDR_IPV4 = 4;
    private static final int SOCKADDR_IPV6 = 8;
    private static final int IPV4_BYTES = 4;
    private static final int IPV6_BYTES = 16;

    private static final MethodHandle OPEN = function("open");
    private static final MethodHandle READ = function("read");
    private static final MethodHandle WRITE = function("write");
    private static final MethodHandle CLOSE = function("close");
    private static final MethodHandle POLL = function("poll");
    private static final MethodHandle EVENTFD = function("eventfd");
    private static final MethodHandle MKFIFO = function("mkfifo");
    private static final MethodHandle FALLOCATE = function("posix_fallocate");
    private static final MethodHandle DLOPEN = function("dlopen");
    private static final MethodHandle DLERROR = function("dlerror");
    private static final MethodHandle SETENV = function("setenv");
    private static final MethodHandle GETRLIMIT = function("getrlimit");
    private static final MethodHandle CLOCK_GETTIME = function("clock_gettime");
    private static final MethodHandle GET_CPU = function("sched_getcpu");
    private static final MethodHandle GET_AFFINITY = function("sched_getaffinity");
    private static final MethodHandle SET_AFFINITY = function("sched_setaffinity");
    private static final MethodHandle MMAP = function("mmap");
    private static final MethodHandle MUNMAP = function("munmap");
    private static final MethodHandle GETSOCKNAME = function("getsockname");

    /** A {@code cpu_set_t}, guarded by the class's lock. */
    private static final MemorySegment CPUS = Arena.global().allocate(JAVA_LONG, MAX_CPUS / Long.SIZE);

    private Libc() {}

    public static void read(int fd, long address, long bytes) {
        call(READ, fd, address, bytes);
    }

    public static void write(int fd, long address, long bytes) {
        call(WRITE, fd, address, bytes);
    }

    public static void close(int fd) {
        call(CLOSE, fd, 0, 0);
    }

    public static void poll(long pollFds, int count, int timeoutMs) {
        call(POLL, pollFds, count, timeoutMs);
    }

    /** Opens a non-blocking eventfd, or returns -1. */
    public static int eventFd() {
        return (int) call(EVENTFD, 0, O_CLOEXEC | O_NONBLOCK, 0);
    }

    /** Empty unless the descriptor is an IP socket. */
    public static Optional<InetSocketAddress> localAddress(int fd) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment name = arena.allocate(SOCKADDR_BYTES, Long.BYTES);
            call(
                    GETSOCKNAME,
                    fd,
                    name.address(),
                    arena.allocateFrom(JAVA_INT, SOCKADDR_BYTES).address());
            int family = name.get(JAVA_SHORT, 0);
            if (family != AF_INET && family != AF_INET6) {
                return Optional.empty();
            }
            MemorySegment host = family == AF_INET
                    ? name.asSlice(SOCKADDR_IPV4, IPV4_BYTES)
                    : name.asSlice(SOCKADDR_IPV6, IPV6_BYTES);
            int port = Short.toUnsignedInt(Short.reverseBytes(name.get(JAVA_SHORT, SOCKADDR_PORT)));
            return Optional.of(new InetSocketAddress(InetAddress.getByAddress(host.toArray(JAVA_BYTE)), port));
        } catch (UnknownHostException e) {
            throw new IllegalStateException("The address has the length of its family.", e);
        }
    }

    /** Makes a named pipe and opens both its ends, so that it never blocks and never reports a closed end. */
    public static int openNewFifo(Path file) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            long name = arena.allocateFrom(file.toString()).address();
            int fd = (int) call(MKFIFO, name, S_IRWXU, 0) == 0
                    ? (int) call(OPEN, name, O_RDWR | O_CLOEXEC | O_NONBLOCK, 0)
                    : -1;
            if (fd < 0) {
                throw new IOException("the named pipe " + file + " cannot be made");
            }
            return fd;
        }
    }

    /** Allocates a file's pages now, so that a full file system gives an error here and not a SIGBUS later. */
    public static void fallocate(Path file, long offset, long bytes) throws IOException {
        int error;
        try (Arena arena = Arena.ofConfined()) {
            int fd = (int) call(OPEN, arena.allocateFrom(file.toString()).address(), O_RDWR | O_CLOEXEC, 0);
            do {
                error = (int) call(FALLOCATE, fd, offset, bytes);
            } while (error == EINTR);
            close(fd);
        }
        if (error != 0) {
            throw new IOException(error == ENOSPC ? "no space is left there" : "fallocate gave error " + error);
        }
    }

    /** Maps private memory, whose pages cost nothing until they are touched. The JDK would touch them all. */
    public static long map(long bytes) {
        long address = call(MMAP, 0, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (address == -1) {
            throw new OutOfMemoryError("cannot map " + bytes + " bytes");
        }
        return address;
    }

    public static void unmap(long address, long bytes) {
        call(MUNMAP, address, bytes, 0);
    }

    /** Sets an environment variable for native code to read, unless the user has set it. */
    public static void setDefaultEnvironment(String name, String value) {
        try (Arena arena = Arena.ofConfined()) {
            long key = arena.allocateFrom(name).address();
            call(SETENV, key, arena.allocateFrom(value).address(), /* overwrite */ 0);
        }
    }

    /** Loads a library. If that fails, returns the loader's message, which the JDK would drop. */
    public static Optional<String> tryLoad(String library) {
        try (Arena arena = Arena.ofConfined()) {
            if (call(DLOPEN, arena.allocateFrom(library).address(), RTLD_LAZY, 0) != 0) {
                return Optional.empty();
            }
            long message = call(DLERROR, 0, 0, 0);
            return Optional.of(message == 0 ? "the loader refuses " + library : Native.MEMORY.getString(message));
        }
    }

    /** The bytes that this process may lock; {@link Long#MAX_VALUE} if there is no limit. */
    public static long lockedMemoryLimit() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment limits = arena.allocate(RLIMIT_BYTES, Long.BYTES);
            call(GETRLIMIT, RLIMIT_MEMLOCK, limits.address(), 0);
            long soft = limits.get(JAVA_LONG, 0);
            return soft < 0 ? Long.MAX_VALUE : soft;
        }
    }

    /** The CPU time of all this process's threads. The JDK has it only in steps of 10 ms. */
    public static long processCpuNs() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment time = arena.allocate(TIMESPEC_BYTES, Long.BYTES);
            call(CLOCK_GETTIME, CLOCK_PROCESS_CPUTIME_ID, time.address(), 0);
            return TimeUnit.SECONDS.toNanos(time.get(JAVA_LONG, 0)) + time.get(JAVA_LONG, TIMESPEC_NANOS);
        }
    }

    /** The number of the CPU that runs this thread, or -1. */
    public static int currentCpu() {
        return (int) call(GET_CPU, 0, 0, 0);
    }

    /** Moves this thread off a CPU, if it may use another. Its affinity mask is the same afterwards. */
    public static synchronized void migrateFromCpu(int cpu) {
        if (cpu < 0 || cpu >= MAX_CPUS || (int) call(GET_AFFINITY, THIS_THREAD, CPUS.byteSize(), CPUS.address()) != 0) {
            return;
        }
        long allowed = CPUS.getAtIndex(JAVA_LONG, cpu / Long.SIZE);
        if (setAffinity(cpu / Long.SIZE, allowed & ~(1L << cpu))) {
            setAffinity(cpu / Long.SIZE, allowed);
        }
    }

    private static boolean setAffinity(int word, long mask) {
        CPUS.setAtIndex(JAVA_LONG, word, mask);
        return (int) call(SET_AFFINITY, THIS_THREAD, CPUS.byteSize(), CPUS.address()) == 0;
    }

    private static MethodHandle function(String name) {
        return Native.function(Linker.nativeLinker().defaultLookup(), name);
    }
}
