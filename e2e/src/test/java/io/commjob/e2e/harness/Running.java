package io.commjob.e2e.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A started {@link Command}. Closing it ends whatever is left of it. */
public final class Running implements AutoCloseable {
    private final List<String> command;
    private final Duration deadline;
    private final boolean leavesNothing;
    private final Path scratch;
    private final LeakCheck leakCheck;
    private final Process process;

    Running(ProcessBuilder builder, String input, Duration deadline, boolean leavesNothing) {
        this.command = List.copyOf(builder.command());
        this.deadline = deadline;
        this.leavesNothing = leavesNothing;
        try {
            scratch = Files.createTempDirectory("e2e-").toRealPath();
            Path work = Files.createDirectory(scratch.resolve("work"));
            Files.setPosixFilePermissions(scratch, PosixFilePermissions.fromString("rwxr-xr-x"));
            Files.setPosixFilePermissions(work, PosixFilePermissions.fromString("rwxrwxrwx"));

            ProcessBuilder own = new ProcessBuilder(command)
                    .directory(builder.directory() == null ? work.toFile() : builder.directory())
                    .redirectInput(
                            Files.writeString(scratch.resolve("in"), input).toFile())
                    .redirectOutput(scratch.resolve("out").toFile())
                    .redirectError(scratch.resolve("err").toFile());
            own.environment().clear();
            own.environment().putAll(builder.environment());
            own.environment()
                    .put(
                            "XDG_STATE_HOME",
                            Repository.ROOT.resolve("e2e/target/state").toString());
            leakCheck = new LeakCheck(work, own.environment());
            process = own.start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public ProcessHandle handle() {
        return process.toHandle();
    }

    /** Standard output so far. */
    public String out() {
        return read("out");
    }

    /** Standard error so far. */
    public String err() {
        return read("err");
    }

    /** Waits until standard output or error has a match for the regular expression, and returns the first. */
    public MatchResult awaitOutput(String regex) {
        Pattern pattern = Pattern.compile(regex, Pattern.MULTILINE);
        return Wait.forValue(regex + " in the output", deadline, () -> {
            boolean alive = process.isAlive();
            var match = pattern.matcher(out() + "\n" + err()).results().findFirst();
            if (match.isEmpty() && !alive) {
                throw new AssertionError("Never printed " + regex + ": " + result());
            }
            return match;
        });
    }

    /** Sends a signal, named as for kill(1), to the program alone. */
    public void signal(String name) {
        signal(name, process.pid());
    }

    /** Sends a signal to a process that the test has started; a negative id names a process group. */
    public static void signal(String name, long pid) {
        Command.of("bash", "-c", "kill -s \"$0\" -- \"$1\"", name, Long.toString(pid))
                .output();
    }

    /** Waits for the program's end. */
    public Result finish() {
        try {
            if (!process.waitFor(deadline)) {
                throw new AssertionError("%s still ran after %d s%n--- stdout%n%s--- stderr%n%s"
                        .formatted(String.join(" ", command), deadline.toSeconds(), out(), err()));
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new AssertionError("Interrupted while running " + command, e);
        }
        if (leavesNothing) {
            leakCheck.assertNone(result());
        }
        return result();
    }

    @Override
    public void close() {
        if (process.isAlive() || leavesNothing) {
            List<ProcessHandle> descendants = process.descendants().toList();
            process.destroyForcibly();
            // A job's sweeper is spared. The folder that it removes would count as a leak of the tests beside this one.
            Stream.concat(descendants.stream(), leakCheck.processes().stream())
                    .filter(other -> !other.info().commandLine().orElse("").contains("commjob-launch --sweep "))
                    .forEach(ProcessHandle::destroyForcibly);
        }
        Folders.delete(scratch);
    }

    private Result result() {
        return new Result(command, process.exitValue(), out(), err());
    }

    private String read(String stream) {
        try {
            return new String(Files.readAllBytes(scratch.resolve(stream)), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
