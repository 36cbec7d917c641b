package io.commjob.e2e.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * One implementation during one round. Its job stays alive, and sleeps between its turns. A program that cannot take turns
 * runs to its end at the start, and every turn then gives that run's time.
 */
final class Participant implements AutoCloseable {
    final Implementation implementation;

    private final Workload work;
    private final Path folder;
    private final List<Program> programs = new ArrayList<>();
    private final List<RandomAccessFile> pipes = new ArrayList<>();
    private final Map<Cell, Double> wholeRun = new HashMap<>();
    private long tcpBytes;

    Participant(Implementation implementation, Workload work) throws IOException {
        this.implementation = implementation;
        this.work = work;
        folder = Files.createDirectories(BenchPaths.BUILT.resolve("turns/" + implementation));
    }

    void start() throws IOException, InterruptedException {
        if (!implementation.takesTurns()) {
            runWhole();
            return;
        }
        for (int rank = 0; rank < implementation.processes(work.shape()); rank++) {
            pipes.add(openPipe(folder.resolve(String.valueOf(rank))));
        }
        launch(implementation.commands(work, folder).getFirst()).next();
    }

    /** Returns the microseconds of a call. */
    double takeTurn(Cell cell, Duration duration) throws IOException, InterruptedException {
        if (!implementation.takesTurns()) {
            return Objects.requireNonNull(wholeRun.get(cell));
        }
        tcpBytes -= loopbackBytes();
        for (RandomAccessFile pipe : pipes) {
            pipe.write((cell.collective() + " " + cell.bytes() + " " + duration.toMillis() + "\n").getBytes(UTF_8));
        }
        JsonNode line = programs.getFirst().next();
        tcpBytes += loopbackBytes();
        return micros(implementation, cell, line);
    }

    /** Refuses the round unless the job ends well, and its data came over the expected transport. */
    void finish() throws IOException, InterruptedException {
        closePipes();
        for (Program program : programs) {
            program.awaitSuccess();
        }
        if (work.shape().pods() > 1 && implementation != Implementation.MEMCPY && tcpBytes < work.largestSize()) {
            throw new IOException(implementation.title() + " sent only " + tcpBytes + " bytes over TCP");
        }
    }

    @Override
    public void close() throws IOException {
        closePipes();
        programs.forEach(Program::close);
    }

    static double micros(Implementation implementation, Cell cell, JsonNode line) throws IOException {
        // A stream of transfers is judged by its bandwidth, not by how long each was in flight.
        double time = line.has("GBps")
                ? cell.bytes() / line.path("GBps").asDouble() / 1e3
                : line.path("medianMicros").asDouble();
        boolean right = implementation.isPerftest() || line.path("wrong").asLong(-1) == 0;
        if (!right || time <= 0 || !Double.isFinite(time)) {
            throw new IOException(implementation.title() + " got a wrong result: " + line);
        }
        return time;
    }

    private void runWhole() throws IOException, InterruptedException {
        List<List<String>> commands = implementation.commands(work, folder);
        List<Cell> cells = work.cells();
        tcpBytes -= loopbackBytes();
        for (List<String> command : commands) {
            Program program = launch(command);
            for (int line = 0; line < cells.size() / commands.size(); line++) {
                Cell cell = cells.get(wholeRun.size());
                wholeRun.put(cell, micros(implementation, cell, program.next()));
            }
            program.awaitSuccess();
        }
        tcpBytes += loopbackBytes();
    }

    private Program launch(List<String> command) throws IOException {
        programs.add(new Program(command, folder.resolve("errors.txt")));
        return programs.getLast();
    }

    private void closePipes() throws IOException {
        for (RandomAccessFile pipe : pipes) {
            pipe.close();
        }
    }

    /** With both ends open, it does not wait for a rank that may never come. */
    private static RandomAccessFile openPipe(Path path) throws IOException, InterruptedException {
        Files.deleteIfExists(path);
        if (new ProcessBuilder("mkfifo", path.toString()).inheritIO().start().waitFor() != 0) {
            throw new IOException("cannot make the named pipe " + path);
        }
        return new RandomAccessFile(path.toFile(), "rw");
    }

    /** The benchmark has a network of its own, where the jobs that sleep send only heartbeats. */
    private static long loopbackBytes() throws IOException {
        return Files.readAllLines(Path.of("/proc/net/dev")).stream()
                .map(line -> line.strip().split("[:\\s]+", -1))
                .filter(words -> words[0].equals("lo"))
                .mapToLong(words -> Long.parseLong(words[1]))
                .sum();
    }
}
