package io.commjob.engine.memory;

import io.commjob.engine.system.Libc;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;

/**
 * A mapped file that an app of any user may map too. Its pages are reserved before anyone uses them: the sidecar is the one
 * charged for them, and a full volume is an error here, not a SIGBUS later.
 */
public final class SharedFile implements AutoCloseable {
    public final MemorySegment memory;
    private final Path path;
    private final Arena arena;
    private long reservedBytes;

    public SharedFile(Path path, long bytes) throws IOException {
        this(path, bytes, bytes);
    }

    /** Beyond {@code firstBytes}, call {@link #reserve} before any use. */
    @SuppressWarnings("MustBeClosedChecker") // It is closed with the file.
    SharedFile(Path path, long bytes, long firstBytes) throws IOException {
        this.path = path;
        Files.createFile(path);
        arena = Arena.ofShared();
        try (FileChannel channel = FileChannel.open(path, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            openToAll(path);
            reserve(firstBytes);
            memory = channel.map(FileChannel.MapMode.READ_WRITE, 0, bytes, arena);
        } catch (IOException e) {
            close();
            throw e;
        }
    }

    /** Reserves the file's pages up to this offset. */
    void reserve(long end) throws IOException {
        if (end > reservedBytes) {
            Libc.fallocate(path, reservedBytes, end - reservedBytes);
            reservedBytes = end;
        }
    }

    /** Lets any user read and write a file, or list and enter a directory. */
    public static void openToAll(Path path) throws IOException {
        Files.setPosixFilePermissions(
                path, PosixFilePermissions.fromString(Files.isDirectory(path) ? "rwxr-xr-x" : "rw-rw-rw-"));
    }

    @Override
    public void close() {
        arena.close();
        // What a failure leaves behind goes with the attempt's directory.
        path.toFile().delete();
    }
}
