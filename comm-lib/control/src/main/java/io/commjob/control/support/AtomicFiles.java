package io.commjob.control.support;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Writes files that another process may read at any moment. */
public final class AtomicFiles {
    private AtomicFiles() {}

    public static void write(Path file, byte[] content) throws IOException {
        Files.move(Files.write(temporaryFileFor(file), content), file, ATOMIC_MOVE);
    }

    /** Where a file's next content is written before it is renamed into place. */
    public static Path temporaryFileFor(Path file) {
        return file.resolveSibling("." + file.getFileName() + ".new");
    }
}
