package io.commjob.cli.common;

import io.commjob.control.support.ControlException;
import io.commjob.control.support.Json;
import io.commjob.control.support.Json.MayBeAbsent;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where {@code commjob run} keeps its jobs' folders, and how the other commands find them. */
public final class LocalJobs {
    public static final Path SHARED_MEMORY = Path.of("/dev/shm");
    public static final String FOLDER_PREFIX = "commjob-";
    public static final String ENTRY_FILE = "job.json";

    /**
     * The file by which other commands find a running job.
     *
     * @param pid the process of {@code commjob run}
     * @param httpPort its coordinator's HTTP port
     * @param waiting what the attempt waits for, until it has a coordinator
     * @param token what its sidecars want before they show stacks
     * @param scaling present if it has an elastic role
     */
    public record Entry(
            String name,
            long pid,
            int httpPort,
            int attempt,
            @MayBeAbsent @Nullable String waiting,
            @MayBeAbsent @Nullable String token,
            @MayBeAbsent @Nullable Scaling scaling) {}

    /**
     * The sizes that an elastic role may have.
     *
     * @param file where to write the size that it should have
     */
    public record Scaling(int min, int max, int step, String file) {}

    private LocalJobs() {}

    /** Where a job's folder goes if /dev/shm is too small. */
    public static Path fallback() {
        return Path.of(System.getenv().getOrDefault("TMPDIR", "/tmp")).toAbsolutePath();
    }

    /** The running jobs of this name that the user may see. */
    public static List<Entry> named(String name) {
        List<Entry> entries = new ArrayList<>();
        for (Path parent : List.of(SHARED_MEMORY, fallback())) {
            try (DirectoryStream<Path> folders = Files.newDirectoryStream(parent, FOLDER_PREFIX + "*")) {
                folders.forEach(folder -> read(folder.resolve(ENTRY_FILE), entries));
            } catch (IOException absent) {
                // The folder is missing, so it holds no job.
            }
        }
        return entries.stream()
                .filter(entry -> entry.name().equals(name)
                        && ProcessHandle.of(entry.pid()).isPresent())
                .distinct()
                .toList();
    }

    private static void read(Path file, List<Entry> entries) {
        try {
            entries.add(Json.read(Files.readAllBytes(file), Entry.class));
        } catch (IOException | ControlException notOurs) {
            // The job is another user's, or has not started yet.
        }
    }
}
