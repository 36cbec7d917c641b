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

/**
 * The folder in which the test creates trigger files, and the {@link TrainingRank}s log events. Every node sees it,
 * even one that is cut off.
 */
record SharedFolder(Path path) {
    /** Something that happened to a rank. */
    record LogEntry(Instant time, int attempt, int rank, String event, String detail) {
        static LogEntry parse(String line) {
            String[] fields = line.split("\t", 5);
            return new LogEntry(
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
            Files.createFile(path.resolve("entries"));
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

    void trigger(String name) {
        trigger(name, "");
    }

    void trigger(String name, String argument) {
        try {
            Path draft = Files.writeString(path.resolve(name + ".new"), argument);
            Files.setPosixFilePermissions(draft, PosixFilePermissions.fromString("rw-r--r--"));
            Files.move(draft, path.resolve(name), ATOMIC_MOVE);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void removeTrigger(String name) {
        try {
            Files.delete(path.resolve(name));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    List<LogEntry> entries() {
        try {
            String text = Files.readString(path.resolve("entries"));
            return text.substring(0, text.lastIndexOf('\n') + 1)
                    .lines()
                    .map(LogEntry::parse)
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Waits until each of the ranks has logged the event in the attempt, and returns those entries. */
    List<LogEntry> await(int attempt, String event, List<Integer> ranks) {
        Wait.untilAsserted(() -> assertThat(find(attempt, event, ranks))
                .as("\"%s\" in attempt %d, among %s", event, attempt, entries())
                .hasSameSizeAs(ranks));
        return find(attempt, event, ranks);
    }

    /** Waits for an entry from any attempt but the first, and returns the earliest such attempt. */
    int awaitLaterAttempt() {
        return Wait.forValue(
                "a later attempt",
                Wait.TIMEOUT,
                () -> entries().stream()
                        .map(LogEntry::attempt)
                        .filter(n -> n > 0)
                        .findFirst());
    }

    private List<LogEntry> find(int attempt, String event, List<Integer> ranks) {
        return entries().stream()
                .filter(entry ->
                        entry.attempt() == attempt && entry.event().equals(event) && ranks.contains(entry.rank()))
                .toList();
    }
}
