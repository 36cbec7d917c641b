package io.commjob.e2e.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * An emulated machine with Soft-RoCE devices, booted anew for each script. Device {@code rxe0} is on the interface
 * {@code net0} at 192.0.2.1, and {@code rxe1} on {@code net1} at 198.51.100.1. Both have an MTU of 4,096 bytes.
 */
public final class Guest {
    static final String SCRIPT = Repository.ROOT.resolve("e2e/guest/guest").toString();

    private static final Duration DEADLINE = Duration.ofSeconds(280);

    /** The script's result, and the devices' counters after it, which began at zero. */
    public record Outcome(Result result, Map<String, Long> counters) {
        /** A counter such as {@code sent_pkts} or {@code rcvd_pkts}. */
        public long counter(String device, String name) {
            Long value = counters.get(device + " " + name);
            if (value == null) {
                throw new AssertionError("No counter " + name + " of " + device + " after " + result);
            }
            return value;
        }
    }

    private Guest() {}

    /** Runs a bash script as root in the repository's folder, with {@code dist/bin} on the PATH. */
    public static Outcome run(int devices, String script) {
        try {
            Path counters = Files.createTempFile("guest-counters-", "");
            try {
                Result result = Command.of(SCRIPT, "--devices", Integer.toString(devices))
                        .with("--counters", counters.toString(), "--timeout", Long.toString(DEADLINE.toSeconds()))
                        .with("bash", "-c", "PATH=$PWD/dist/bin:$PATH\n" + script)
                        .in(Repository.ROOT)
                        .deadline(DEADLINE.plusSeconds(10))
                        .run();
                return new Outcome(result, parse(Files.readAllLines(counters)));
            } finally {
                Files.delete(counters);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Map<String, Long> parse(List<String> lines) {
        return lines.stream()
                .map(line -> line.split(" ", -1))
                .collect(Collectors.toMap(words -> words[0] + " " + words[1], words -> Long.parseLong(words[2])));
    }
}
