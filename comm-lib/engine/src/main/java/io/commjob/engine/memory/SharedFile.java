package io.commjob.engine.memory;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;

/**
 * A mapped file that an app of any user may map too. Its pages are reserved at once: the sidecar is the one charged for
 * them, and a full volume is an error here, not a SIGBUS later.
 */
public final class SharedFile implements AutoCloseable {
    private static final int O_RDWR_CLOEXEC = 0x80002;
    private static final int EINTR = 4;
    private static final int ENOSPC = 28;
    private static final MethodHandle OPEN =
            libc("open", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_INT), Linker.Option.firstVariadicArg(2));
    private static final MethodHandle FALLOCATE =
            libc("posix_fallocate", FunctionDescriptor.of(JAVA_INT, JAVA_INT, JAVA_LONG, JAVA_LONG));
    private static final MethodHandle CLOSE = libc("close", FunctionDescriptor.of(JAVA_INT, JAVA_INT));

    private final Path path;
    private final Arena arena;
    private final MemorySegment memory;

    @SuppressWarnings("MustBeClosedChecker") // It is closed with the file.
    public SharedFile(Path path, long bytes) throws IOException {
        this.path = path;
        Files.createFile(path);
        arena = Arena.ofShared();
        try (FileChannel channel = FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            openToAll(path);
            reserve(path, bytes);
            memory = channel.map(FileChannel.MapMode.READ_WRITE, 0, bytes, arena);
        } catch (IOException e) {
            close();
            throw e;
        }
    }

    /** Lets any user read and write a file, or list and enter a directory. */
    public static void openToAll(Path path) throws IOException {
        Files.setPosixFilePermissions(
                path, PosixFilePermissions.fromString(Files.isDirectory(path) ? "rwxr-xr-x" : "rw-rw-rw-"));
    }

    public MemorySegment memory() {
        return memory;
    }

    @Override
    public void close() {
        arena.close();
        // What a failure leaves behind goes with the attempt's directory.
        path.toFile().delete();
    }

    private static void reserve(Path path, long bytes) throws IOException {
        int error;
        try (Arena scratch = Arena.ofConfined()) {
            int descriptor = (int) OPEN.invokeExact(scratch.allocateFrom(path.toString()), O_RDWR_CLOEXEC);
            do {
                error = (int) FALLOCATE.invokeExact(descriptor, 0L, bytes);
            } while (error == EINTR);
            int _ = (int) CLOSE.invokeExact(descriptor);
        } catch (Throwable e) {
            throw new IOException(e);
        }
        if (error != 0) {
            throw new IOException(error == ENOSPC ? "no space is left there" : "fallocate gave error " + error);
        }
    }

    private static MethodHandle libc(String name, FunctionDescriptor descriptor, Linker.Option... options) {
        Linker linker = Linker.nativeLinker();
        return linker.downcallHandle(linker.defaultLookup().findOrThrow(name), descriptor, options);
    }
}
