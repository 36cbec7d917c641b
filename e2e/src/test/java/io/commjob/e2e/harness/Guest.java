package io.commjob.e2e.harness;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * An emulated machine with Soft-RoCE devices, which runs one script after another. Device {@code rxe0} is on the
 * interface {@code net0} at 192.0.2.1, and {@code rxe1} on {@code net1} at 198.51.100.1. Both have an MTU of 4,096
 * bytes.
 */
public final class Guest implements AutoCloseable {
    static final String SCRIPT = Repository.ROOT.resolve("e2e/guest/guest").toString();

    private static final Duration SCRIPT_TIMEOUT = Duration.ofMinutes(25);
    private static final Duration MAX_UPTIME = Duration.ofHours(1);

    /** Compiling is very slow under emulation, so only the hottest code is compiled. So is relocating an AOT cache. */
    private static final String JVM_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:Tier3InvocationThreshold=4000"
            + " -XX:Tier3MinInvocationThreshold=2000 -XX:Tier3CompileThreshold=40000"
            + " -XX:+UnlockDiagnosticVMOptions -XX:ArchiveRelocationMode=0";

    /**
     * Runs 0.sh, 1.sh and so on as they appear in the shared folder, and leaves the results beside them. It ends when
     * none comes for five minutes, in case this JVM was killed.
     */
    private static final String SERVER = """
            export PATH=$PWD/dist/bin:$PATH JDK_JAVA_OPTIONS=$0
            for ((n = 0; ; n++)); do
              files=/run/share/$n
              SECONDS=0
              until [[ -e $files.sh ]]; do ((SECONDS < 300)) || exit; sleep 0.5; done
              bash "$files.sh" >"$files.out" 2>"$files.err"
              echo $? >"$files.status"
            done
            """;

    private final Path share;
    private final Running machine;
    private int scripts;

    /** One core: a second would spend the host's time on polling, and would tie the guest's clock to the host's. */
    Guest() {
        try {
            share = Files.createTempDirectory("guest-");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        machine = Command.of(SCRIPT, "--devices", "0", "--cores", "1", "--share", share.toString())
                .with("--timeout", Long.toString(MAX_UPTIME.toSeconds()), "bash", "-c", SERVER, JVM_OPTIONS)
                .in(Repository.ROOT)
                .start();
    }

    /**
     * Runs a bash script as root in the repository's folder, with new devices and with {@code dist/bin} on the PATH.
     */
    public synchronized Result run(int devices, String script) {
        int number = scripts++;
        try {
            String text = "e2e/guest/devices " + devices + " || exit\n" + script;
            Files.move(Files.writeString(share.resolve("draft"), text), share.resolve(number + ".sh"), ATOMIC_MOVE);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        String status = Wait.forValue("the end of the guest's script", SCRIPT_TIMEOUT, () -> {
            if (!machine.handle().isAlive()) {
                throw new AssertionError("The guest has stopped: " + machine.finish() + read(number + ".err"));
            }
            return Optional.of(read(number + ".status")).filter(line -> line.endsWith("\n"));
        });
        return new Result(
                List.of(script), Integer.parseInt(status.strip()), read(number + ".out"), read(number + ".err"));
    }

    @Override
    public void close() {
        try (machine) {
            if (machine.handle().isAlive()) {
                machine.signal("TERM");
                machine.finish();
            }
        } finally {
            Folders.delete(share);
        }
    }

    private String read(String name) {
        try {
            return Files.exists(share.resolve(name)) ? Files.readString(share.resolve(name)) : "";
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
