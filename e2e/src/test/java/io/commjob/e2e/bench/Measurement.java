package io.commjob.e2e.bench;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Runs one implementation once, and refuses its times unless its results were right and came over the expected
 * transport.
 */
final class Measurement {
    private static final Duration DEADLINE = Duration.ofMinutes(5);
    private static final Duration GRACE = Duration.ofSeconds(15);
    private static final Path OUTPUT = BenchPaths.BUILT.resolve("last-output.txt");
    private static final Path ERRORS = BenchPaths.BUILT.resolve("last-errors.txt");
    private static final ObjectMapper JSON = new ObjectMapper();

    private Measurement() {}

    /** Returns each cell's microseconds. */
    static Map<Cell, Double> measure(Implementation implementation, Workload work)
            throws IOException, InterruptedException {
        long crossed = 0;
        List<JsonNode> lines = new ArrayList<>();
        for (List<String> command : implementation.commands(work)) {
            Process process = start(command);
            // What the sidecars send while they warm up must not count.
            process.waitFor(implementation.startsLate() ? LocalRun.START_DELAY : Duration.ZERO);
            long bytesBefore = loopbackBytes();
            lines.addAll(finish(process, command));
            crossed += loopbackBytes() - bytesBefore;
        }
        if (work.shape().pods() > 1 && implementation != Implementation.MEMCPY && crossed < work.largestSize()) {
            throw new IOException(implementation.title() + " sent only " + crossed + " bytes over TCP");
        }
        return read(implementation, work.cells(), lines);
    }

    static Map<Cell, Double> read(Implementation implementation, List<Cell> cells, List<JsonNode> lines)
            throws IOException {
        if (lines.size() != cells.size()) {
            throw new IOException(
                    implementation.title() + " reported " + lines.size() + " of " + cells.size() + " results");
        }
        Map<Cell, Double> micros = new LinkedHashMap<>();
        for (int i = 0; i < cells.size(); i++) {
            JsonNode line = lines.get(i);
            // A stream of transfers is judged by its bandwidth, not by how long each was in flight.
            double time = line.has("GBps")
                    ? cells.get(i).bytes() / line.path("GBps").asDouble() / 1e3
                    : line.path("medianMicros").asDouble();
            boolean right = implementation.isPerftest() || line.path("wrong").asLong(-1) == 0;
            if (!right || time <= 0 || !Double.isFinite(time)) {
                throw new IOException(implementation.title() + " got a wrong result: " + line);
            }
            micros.put(cells.get(i), time);
        }
        return micros;
    }

    private static Process start(List<String> command) throws IOException {
        return new ProcessBuilder(command)
                .redirectInput(new File("/dev/null"))
                .redirectOutput(OUTPUT.toFile())
                .redirectError(ERRORS.toFile())
                .start();
    }

    private static List<JsonNode> finish(Process process, List<String> command)
            throws IOException, InterruptedException {
        boolean ended = process.waitFor(DEADLINE);
        if (!ended) {
            stop(process);
        }
        if (!ended || process.exitValue() != 0) {
            throw new IOException(String.join(" ", command)
                    + (ended ? " failed:\n" : " did not end:\n")
                    + Files.readString(OUTPUT)
                    + Files.readString(ERRORS));
        }
        List<JsonNode> lines = new ArrayList<>();
        for (String line : Files.readAllLines(OUTPUT)) {
            if (line.startsWith("{")) {
                lines.add(JSON.readTree(line));
            }
        }
        return lines;
    }

    private static void stop(Process process) throws InterruptedException {
        List<ProcessHandle> descendants = process.descendants().toList();
        process.destroy();
        process.waitFor(GRACE);
        process.destroyForcibly();
        descendants.forEach(ProcessHandle::destroyForcibly);
    }

    /** The benchmark has a network of its own, so all of this is the implementation's. */
    private static long loopbackBytes() throws IOException {
        return Files.readAllLines(Path.of("/proc/net/dev")).stream()
                .map(line -> line.strip().split("[:\\s]+", -1))
                .filter(words -> words[0].equals("lo"))
                .mapToLong(words -> Long.parseLong(words[1]))
                .sum();
    }
}
