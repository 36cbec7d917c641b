package io.commjob.cli.common;

import io.commjob.control.support.ControlException;
import io.commjob.control.support.Json;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Where {@code commjob run} keeps its jobs' folders, and how the other commands find them. */
public final class LocalJobs {
    public static final Path SHARED_MEMORY = Path.of("/dev/shm");
    public static final String FOLDER_PREFIX = "commjob-";
    public static final String CARD = "job.json";

    /**
     * What a running job says of itself.
     *
     * @param pid the process of {@code commjob run}
     * @param httpPort that of its coordinator
     */
    public record Card(String name, long pid, int httpPort) {}

    private LocalJobs() {}

    /** Where a job goes if shared memory is too small. */
    public static Path fallback() {
        return Path.of(System.getenv().getOrDefault("TMPDIR", "/tmp")).toAbsolutePath();
    }

    /** The running jobs of this name that the user may see. */
    public static List<Card> named(String name) {
        List<Card> cards = new ArrayList<>();
        for (Path parent : List.of(SHARED_MEMORY, fallback())) {
            try (DirectoryStream<Path> folders = Files.newDirectoryStream(parent, FOLDER_PREFIX + "*")) {
                folders.forEach(folder -> read(folder.resolve(CARD), cards));
            } catch (IOException absent) {
                // Then no job is there.
            }
        }
        return cards.stream()
                .filter(card ->
                        card.name().equals(name) && ProcessHandle.of(card.pid()).isPresent())
                .distinct()
                .toList();
    }

    private static void read(Path file, List<Card> cards) {
        try {
            cards.add(Json.read(Files.readAllBytes(file), Card.class));
        } catch (IOException | ControlException notOurs) {
            // It is another user's, or has not started yet.
        }
    }
}
