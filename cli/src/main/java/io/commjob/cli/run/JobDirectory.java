package io.commjob.cli.run;

import static java.nio.file.attribute.PosixFilePermissions.asFileAttribute;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.commjob.cli.common.LocalJobs;
import io.commjob.cli.common.UserError;
import io.commjob.control.settings.PodDirectory;
import io.commjob.control.support.AtomicFiles;
import io.commjob.control.support.Json;
import io.commjob.lifecycle.plan.JobPlan;
import io.commjob.lifecycle.plan.Units;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HexFormat;
import java.util.OptionalInt;
import java.util.concurrent.ThreadLocalRandom;

/** A job's private folder in shared memory. A helper process removes it when this one ends, even by SIGKILL. */
final class JobDirectory implements AutoCloseable {
    /** A container's /dev/shm is often tiny, so a small job may use the disk. A large one could fill that. */
    private static final long MAX_FALLBACK_BYTES = 4096 * Units.MIB;

    private final Path root;
    private final Installation installation;
    private final Process sweeper;

    JobDirectory(JobPlan job, Installation installation, Console console) {
        this.installation = installation;
        String id = HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
        root = parentFor(job, console).resolve(LocalJobs.FOLDER_PREFIX + id);
        try {
            sweeper = startSweeper(root);
            Files.createDirectory(root, asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        } catch (IOException e) {
            throw new UserError("cannot make the job's folder " + root + ": " + e, e);
        }
    }

    private static Path parentFor(JobPlan job, Console console) {
        double needed = job.roles().stream()
                .mapToDouble(role -> (double) role.pods() * role.volumeBytes())
                .sum();
        long free = freeBytes(LocalJobs.SHARED_MEMORY);
        if (needed <= free) {
            return LocalJobs.SHARED_MEMORY;
        }
        String shortage = "the job needs %.0f MiB and %s has %d MiB free"
                .formatted(needed / Units.MIB, LocalJobs.SHARED_MEMORY, free / Units.MIB);
        if (needed > Math.min(MAX_FALLBACK_BYTES, freeBytes(LocalJobs.fallback()))) {
            throw new UserError(shortage + "; lower --shared-memory or the number of ranks");
        }
        console.message(shortage + ", so it uses " + LocalJobs.fallback() + ", which may be slower");
        return LocalJobs.fallback();
    }

    private static long freeBytes(Path folder) {
        return Files.isWritable(folder) ? folder.toFile().getUsableSpace() : 0;
    }

    /** Creates a pod's directory. The injected files are symbolic links, since /dev/shm may be mounted noexec. */
    PodDirectory addPod(int index, int attempt) throws IOException {
        Path directory = Files.createDirectory(root.resolve(index + "-" + attempt));
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(installation.injected())) {
            for (Path entry : entries) {
                Files.createSymbolicLink(directory.resolve(entry.getFileName().toString()), entry);
            }
        }
        return new PodDirectory(directory);
    }

    /** Frees a replaced pod's arenas. */
    void removePod(PodDirectory directory) throws IOException, InterruptedException {
        sweep(startSweeper(directory.root()));
    }

    void register(LocalJobs.Entry entry) throws IOException {
        AtomicFiles.write(root.resolve(LocalJobs.ENTRY_FILE), Json.write(entry));
    }

    @Override
    public void close() throws IOException {
        try {
            sweep(sweeper);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt(); // the sweeper finishes without us
        }
    }

    /** The process removes the folder when its standard input closes. */
    private Process startSweeper(Path folder) throws IOException {
        return new ProcessBuilder(installation.launcher().toString(), "--sweep", folder.toString())
                .redirectOutput(Redirect.DISCARD)
                .redirectError(Redirect.DISCARD)
                .start();
    }

    private static void sweep(Process process) throws IOException, InterruptedException {
        process.getOutputStream().close();
        process.waitFor(30, SECONDS);
    }

    /** Where {@code commjob scale} writes. */
    Path sizeFile() {
        return root.resolve("pods");
    }

    OptionalInt wantedSize() {
        try {
            return OptionalInt.of(Integer.parseInt(Files.readString(sizeFile())));
        } catch (IOException | NumberFormatException none) {
            return OptionalInt.empty();
        }
    }
}
