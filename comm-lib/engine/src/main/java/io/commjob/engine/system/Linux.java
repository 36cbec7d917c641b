package io.commjob.engine.system;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;

/** What the engine asks of the kernel that the JDK does not offer. */
public final class Linux {
    private static final int O_RDWR_CLOEXEC = 0x80002;
    private static final int EINTR = 4;
    private static final int ENOSPC = 28;
    private static final int THIS_THREAD = 0;
    private static final int MOST_CORES = 8192;

    // On amd64 a function ignores the registers past its own arguments, and the JVM links each shape only once.
    private static final FunctionDescriptor SHAPE = FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG);
    private static final MethodHandle OPEN = function("open");
    private static final MethodHandle FALLOCATE = function("posix_fallocate");
    private static final MethodHandle CLOSE = function("close");
    private static final MethodHandle GET_CPU = function("sched_getcpu");
    private static final MethodHandle GET_AFFINITY = function("sched_getaffinity");
    private static final MethodHandle SET_AFFINITY = function("sched_setaffinity");

    /** Guarded by the class. */
    private static final MemorySegment CORES = Arena.global().allocate(JAVA_LONG, MOST_CORES / Long.SIZE);

    private Linux() {}

    /** Gives a file its pages now. */
    public static void reserve(Path file, long bytes) throws IOException {
        int error;
        try (Arena scratch = Arena.ofConfined()) {
            int descriptor = call(OPEN, scratch.allocateFrom(file.toString()).address(), O_RDWR_CLOEXEC, 0);
            do {
                error = call(FALLOCATE, descriptor, 0, bytes);
            } while (error == EINTR);
            call(CLOSE, descriptor, 0, 0);
        }
        if (error != 0) {
            throw new IOException(error == ENOSPC ? "no space is left there" : "fallocate gave error " + error);
        }
    }

    /** The node's number for the core that runs this thread, or -1. */
    public static int currentCore() {
        return call(GET_CPU, 0, 0, 0);
    }

    /** Moves this thread off a core, if it may use another. It is not pinned: all its cores stay open to it. */
    public static synchronized void leaveCore(int core) {
        if (core < 0 || core >= MOST_CORES || call(GET_AFFINITY, THIS_THREAD, CORES.byteSize(), CORES.address()) != 0) {
            return;
        }
        long allowed = CORES.getAtIndex(JAVA_LONG, core / Long.SIZE);
        if (setAffinity(core / Long.SIZE, allowed & ~(1L << core))) {
            setAffinity(core / Long.SIZE, allowed);
        }
    }

    private static boolean setAffinity(int word, long cores) {
        CORES.setAtIndex(JAVA_LONG, word, cores);
        return call(SET_AFFINITY, THIS_THREAD, CORES.byteSize(), CORES.address()) == 0;
    }

    private static MethodHandle function(String name) {
        Linker linker = Linker.nativeLinker();
        return linker.downcallHandle(linker.defaultLookup().findOrThrow(name), SHAPE);
    }

    private static int call(MethodHandle function, long first, long second, long third) {
        try {
            return (int) (long) function.invokeExact(first, second, third);
        } catch (RuntimeException | Error fault) {
            throw fault;
        } catch (Throwable impossible) {
            throw new IllegalStateException(impossible);
        }
    }
}
