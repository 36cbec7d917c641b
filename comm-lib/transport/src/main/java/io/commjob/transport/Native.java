package io.commjob.transport;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.commjob.engine.api.TransportException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;

/**
 * Loads native libraries and calls into them. Pointers are plain {@code long}s, so that no call allocates.
 *
 * <p>On amd64 every integer and pointer travels in a 64-bit register, so one shape serves all functions of the same
 * arity, and the JVM links each shape only once. The caller narrows the result to the type that C declares.
 */
public final class Native {
    /** The whole address space: an offset into it is an address. */
    public static final MemorySegment MEMORY = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    private Native() {}

    /** The folder of native libraries that ship with the product, if this is an installed copy. */
    public static Optional<Path> shippedLibraries() {
        return Optional.ofNullable(System.getenv("COMMJOB_HOME"))
                .filter(home -> !home.isEmpty())
                .map(home -> Path.of(home, "ucx").toAbsolutePath());
    }

    /** Loads a shipped library for good; outside an installed copy, the one that the system's loader finds. */
    public static SymbolLookup load(String product, String file) {
        Optional<Path> path = shippedLibraries().map(folder -> folder.resolve(file));
        if (path.isPresent() && !Files.exists(path.get())) {
            throw new TransportException(product + " cannot be loaded: " + path.get() + " does not exist.");
        }
        String name = path.map(Path::toString).orElse(file);
        Libc.loadProblem(name).ifPresent(problem -> {
            throw new TransportException(product + " cannot be loaded: " + problem + ".");
        });
        return SymbolLookup.libraryLookup(name, Arena.global());
    }

    /** A handle that takes this many {@code long}s and returns one. */
    public static MethodHandle function(SymbolLookup library, String name, int arity) {
        return Linker.nativeLinker().downcallHandle(library.findOrThrow(name), shape(arity));
    }

    public static FunctionDescriptor shape(int arity) {
        MemoryLayout[] arguments = new MemoryLayout[arity];
        Arrays.fill(arguments, JAVA_LONG);
        return FunctionDescriptor.of(JAVA_LONG, arguments);
    }

    public static String string(long address) {
        return MEMORY.getString(address);
    }

    /** What to throw from the catch block that {@code invokeExact} demands; a C function itself throws nothing. */
    public static RuntimeException unexpected(Throwable thrown) {
        if (thrown instanceof Error error) {
            throw error;
        }
        return thrown instanceof RuntimeException runtime ? runtime : new IllegalStateException(thrown);
    }
}
