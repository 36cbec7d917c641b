package io.commjob.sidecar.launcher;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;

import io.commjob.control.support.AtomicFiles;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;

/** Copies the launcher and the clients into the pod's directory, where an app of any UID can use them. */
public final class FileInjector {
    private FileInjector() {}

    /** A symbolic link at the target is left alone: {@code commjob run} links the folders instead. */
    public static void copy(Path source, Path target) throws IOException {
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(source)) {
            for (Path entry : entries) {
                Path copy = target.resolve(entry.getFileName().toString());
                if (Files.isSymbolicLink(copy)) {
                    continue;
                }
                if (Files.isDirectory(entry)) {
                    chmod(Files.createDirectories(copy), "rwxr-xr-x");
                    copy(entry, copy);
                } else if (!Files.exists(copy)) {
                    // A restarted sidecar keeps the files that are in use, and never finds a partly written one.
                    Path temporary = Files.copy(entry, AtomicFiles.temporaryFileFor(copy), REPLACE_EXISTING);
                    chmod(temporary, Files.isExecutable(entry) ? "rwxr-xr-x" : "rw-r--r--");
                    Files.move(temporary, copy, ATOMIC_MOVE);
                }
            }
        }
    }

    private static void chmod(Path path, String permissions) throws IOException {
        Files.setPosixFilePermissions(path, PosixFilePermissions.fromString(permissions));
    }
}
