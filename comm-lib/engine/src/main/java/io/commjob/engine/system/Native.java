package io.commjob.engine.system;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;

/**
 * Native memory and C functions. Pointers are plain {@code long}s, so that no access or call allocates.
 *
 * <p>On amd64 every integer and pointer is passed in a 64-bit register, and a function ignores those past its own. So
 * one signature serves all functions, and the JVM links it only once. The caller narrows the result to its C type.
 */
public final class Native {
    /** The whole address space, so an offset is an address. Check addresses from outside before using them here. */
    public static final MemorySegment MEMORY = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    private Native() {}

    /** The JDK's copy measured as fast as libc's {@code memmove}. */
    public static void copy(long target, long source, long bytes) {
        if (target != source && bytes > 0) {
            MemorySegment.copy(MEMORY, source, MEMORY, target, bytes);
        }
    }

    /** A handle for {@link #call}, of a function with at most six arguments. */
    public static MethodHandle function(SymbolLookup library, String name) {
        return Linker.nativeLinker().downcallHandle(library.findOrThrow(name), signature(6));
    }

    public static long call(MethodHandle function, long a, long b, long c) {
        return call(function, a, b, c, 0, 0, 0);
    }

    public static long call(MethodHandle function, long a, long b, long c, long d, long e, long f) {
        try {
            return (long) function.invokeExact(a, b, c, d, e, f);
        } catch (Throwable thrown) {
            throw unexpected(thrown);
        }
    }

    public static FunctionDescriptor signature(int arity) {
        MemoryLayout[] arguments = new MemoryLayout[arity];
        Arrays.fill(arguments, JAVA_LONG);
        return FunctionDescriptor.of(JAVA_LONG, arguments);
    }

    /** What to throw from the catch block that {@code invokeExact} requires; a C function itself throws nothing. */
    public static RuntimeException unexpected(Throwable thrown) {
        if (thrown instanceof Error error) {
            throw error;
        }
        return thrown instanceof RuntimeException runtime ? runtime : new IllegalStateException(thrown);
    }
}
