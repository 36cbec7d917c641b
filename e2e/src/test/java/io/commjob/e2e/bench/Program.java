package io.commjob.e2e.bench;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** A running command whose results are lines of JSON. Closing it ends whatever is left of it. */
final class Program implements AutoCloseable {
    private static final Duration DEADLINE = Duration.ofMinutes(5);
    private static final Duration GRACE = Duration.ofSeconds(15);
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final String END = "";

    private final List<String> command;
    private final Path errors;
    private final Process process;
    private final BlockingQueue<String> lines = new LinkedBlockingQueue<>();

    Program(List<String> command, Path errors) throws IOException {
        this.command = command;
        this.errors = errors;
        process = new ProcessBuilder(command)
                .redirectInput(new File("/dev/null"))
                .redirectError(errors.toFile())
                .start();
        Thread.ofPlatform().daemon().start(() -> {
            process.inputReader().lines().filter(line -> line.startsWith("{")).forEach(lines::add);
            lines.add(END);
        });
    }

    JsonNode next() throws IOException, InterruptedException {
        String line = lines.poll(DEADLINE.toSeconds(), TimeUnit.SECONDS);
        if (line == null || line.equals(END)) {
            throw failure(line == null ? "gave no answer" : "ended early");
        }
        return JSON.readTree(line);
    }

    void awaitSuccess() throws IOException, InterruptedException {
        if (!process.waitFor(DEADLINE) || process.exitValue() != 0) {
            throw failure("failed");
        }
    }

    @Override
    public void close() {
        List<ProcessHandle> descendants = process.descendants().toList();
        process.destroy();
        process.onExit()
                .completeOnTimeout(process, GRACE.toSeconds(), TimeUnit.SECONDS)
                .join()
                .destroyForcibly();
        descendants.forEach(ProcessHandle::destroyForcibly);
    }

    private IOException failure(String how) throws IOException {
        return new IOException(String.join(" ", command) + " " + how + ":\n" + Files.readString(errors));
    }
}
