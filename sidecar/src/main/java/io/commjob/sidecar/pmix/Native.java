package io.commjob.sidecar.pmix;

import static io.commjob.sidecar.pmix.Pmix.PMIX_OPERATION_SUCCEEDED;
import static io.commjob.sidecar.pmix.Pmix.PMIX_SUCCESS;
import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * Calls into libpmix, which is loaded at the first one. All its functions here take integers and pointers only, which
 * amd64 passes in the same six registers. So one handle serves them all: each further one would add to MPI_Init's time.
 */
final class Native {
    private static final int REGISTERS = 6;
    private static final MethodHandle CALL = Linker.nativeLinker()
            .downcallHandle(
                    FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG));
    private static final SymbolLookup LIBRARY = SymbolLookup.libraryLookup(
            Path.of(System.getenv().getOrDefault("COMMJOB_HOME", "."), "pmix/libpmix.so.2"), Arena.global());
    private static final long MALLOC = allocatorFunction("malloc");

    static final long FREE = allocatorFunction("free");

    private Native() {}

    static long function(String name) {
        return LIBRARY.findOrThrow(name).address();
    }

    /** Found as the library finds it, since a preloaded allocator may have replaced the C library's. */
    private static long allocatorFunction(String name) {
        try (Arena arena = Arena.ofConfined()) {
            return call(function("dlsym"), 0, arena.allocateFrom(name).address());
        }
    }

    static long call(String name, long... arguments) {
        return call(function(name), arguments);
    }

    static long call(long function, long... arguments) {
        long[] words = Arrays.copyOf(arguments, REGISTERS);
        try {
            return (long) CALL.invokeExact(
                    MemorySegment.ofAddress(function), words[0], words[1], words[2], words[3], words[4], words[5]);
        } catch (Throwable e) {
            throw new IllegalStateException("a call into libpmix failed", e);
        }
    }

    /** For a function that returns a status. */
    static void check(String name, long... arguments) {
        int status = (int) call(name, arguments);
        if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED) {
            throw new IllegalStateException(name + " failed with " + string(call("PMIx_Error_string", status)));
        }
    }

    static MemorySegment at(long address, long bytes) {
        return MemorySegment.ofAddress(address).reinterpret(bytes);
    }

    static long pointerAt(long address) {
        return at(address, ADDRESS.byteSize()).get(JAVA_LONG, 0);
    }

    static String string(long address) {
        return at(address, Integer.MAX_VALUE).getString(0);
    }

    static byte[] bytes(long address, long length) {
        return at(address, address == 0 ? 0 : length).toArray(JAVA_BYTE);
    }

    /** A copy for the library to release with free(). */
    static long copyToHeap(byte[] bytes) {
        long address = call(MALLOC, bytes.length + 1L);
        if (address == 0) {
            throw new OutOfMemoryError("malloc failed");
        }
        at(address, bytes.length).copyFrom(MemorySegment.ofArray(bytes));
        return address;
    }

    /** An array of pmix_proc_t. */
    static long procs(Arena arena, String namespace, int... ranks) {
        MemorySegment procs = arena.allocate(Pmix.PROC_BYTES * ranks.length, Integer.BYTES);
        for (int i = 0; i < ranks.length; i++) {
            procs.setString(i * Pmix.PROC_BYTES, namespace);
            procs.set(JAVA_INT, i * Pmix.PROC_BYTES + Pmix.PROC_RANK, ranks[i]);
        }
        return procs.address();
    }

    static int rankOf(long proc) {
        return at(proc, Pmix.PROC_BYTES).get(JAVA_INT, Pmix.PROC_RANK);
    }
}
