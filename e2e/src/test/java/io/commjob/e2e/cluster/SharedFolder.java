package io.commjob.e2e.cluster;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Wait;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;

/** The test's side of the folder of the {@link TrainingRank}s. Every node sees it, even one that is cut off. */
record SharedFolder(Path path) {
    /** Something that happened to a rank. */
    record Note(Instant time, int attempt, int rank, String event, String detail) {
        static Note parse(String line) {
            String[] fields = line.split("\t", 5);
            return new Note(
                    Instant.ofEpochMilli(Long.parseLong(fields[0])),
                    Integer.parseInt(fields[1]),
                    Integer.parseInt(fields[2]),
                    fields[3],
                    fields[4]);
        }
    }

    /** Makes a new folder inside another, with the ranks' program in it. */
    static SharedFolder in(Path parent) {
        String program = TrainingRank.class.getName().replace('.', '/') + ".class";
        try (InputStream code = TrainingRank.class.getResourceAsStream("/" + program)) {
            Path path = Files.createTempDirectory(parent, "shared-");
            Files.createDirectories(path.resolve(program).getParent());
            Files.copy(code, path.resolve(program));
            Files.createFile(path.resolve("notes"));
            try (Stream<Path> files = Files.walk(path)) {
                for (Path file : files.toList()) {
                    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwxrwxrwx"));
                }
            }
            return new SharedFolder(path);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void tell(String order) {
        tell(order, "");
    }

    void tell(String order, String argument) {
        try {
            Path draft = Files.writeString(path.resolve(order + ".new"), argument);
            Files.setPosixFilePermissions(draft, PosixFilePermissions.fromString("rw-r--r--"));
            Files.move(draft, path.resolve(order), ATOMIC_MOVE);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void withdraw(String order) {
        try {
            Files.delete(path.resolve(order));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    List<Note> notes() {
        try {
            String text = Files.readString(path.resolve("notes"));
            return text.substring(0, text.lastIndexOf('\n') + 1)
                    .lines()
                    .map(Note::parse)
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Waits until each of the ranks has noted the event in the attempt, and returns their notes. */
    List<Note> await(int attempt, String event, List<Integer> ranks) {
        Wait.untilAsserted(() -> assertThat(find(attempt, event, ranks))
                .as("\"%s\" in attempt %d, among %s", event, attempt, notes())
                .hasSameSizeAs(ranks));
        return find(attempt, event, ranks);
    }

    /** Waits for a note from any attempt but the first, and returns the earliest such attempt. */
    int awaitLaterAttempt() {
        return Wait.forValue(
                "a later attempt",
                Wait.TIMEOUT,
                () -> notes().stream().map(Note::attempt).filter(n -> n > 0).findFirst());
    }

    private List<Note> find(int attempt, String event, List<Integer> ranks) {
        return notes().stream()
                .filter(note -> note.attempt() == attempt && note.event().equals(event) && ranks.contains(note.rank()))
                .toList();
    }
}
