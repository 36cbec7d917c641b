package io.commjob.cli.common;

import io.commjob.control.status.FailureRecord;
import io.commjob.control.status.JobReport;
import io.commjob.control.support.AtomicFiles;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.Stream;

/** The {@link FailureRecord} of each local job's latest failure, in the user's state folder. */
public final class LocalFailures {
    private static final int MAX_KEPT = 20;

    private LocalFailures() {}

    public static void keep(String job, byte[] record) throws IOException {
        Files.createDirectories(
                folder(), PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        AtomicFiles.write(fileOf(job), record);
        try (Stream<Path> files = Files.list(folder())) {
            files.map(Path::toFile)
                    .sorted(Comparator.comparingLong(File::lastModified).reversed())
                    .skip(MAX_KEPT)
                    .forEach(File::delete);
        }
    }

    /** A new job of the same name must not show the old one's failure. */
    public static void forget(String job) {
        fileOf(job).toFile().delete();
    }

    public static Optional<JobReport> read(String job) {
        try {
            return Optional.of(FailureRecord.read(Files.readAllBytes(fileOf(job))));
        } catch (IOException none) {
            return Optional.empty();
        }
    }

    private static Path fileOf(String job) {
        return folder().resolve(job + "." + FailureRecord.KEY);
    }

    private static Path folder() {
        String home = System.getenv().getOrDefault("HOME", System.getProperty("user.home"));
        String state = System.getenv().getOrDefault("XDG_STATE_HOME", "");
        return Path.of(state.isEmpty() ? home + "/.local/state" : state, "commjob");
    }
}
