package io.commjob.e2e.harness;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** Finds the processes and shared-memory files that one command left, while others run beside it. */
final class LeakCheck {
    private static final Path SHARED_MEMORY = Path.of("/dev/shm");
    private static final String MARK = "E2E_COMMAND";
    /**
     * PyTorch's OpenMP leaves a file for each process that is killed, and unit tests keep folders that nothing maps.
     */
    private static final Pattern OTHER_SUITES = Pattern.compile("__KMP_REGISTERED_LIB_|commjob-test-");

    private static final Duration GRACE = Duration.ofSeconds(15);

    private final Path workingDirectory;
    private final List<Path> filesBefore = Folders.list(SHARED_MEMORY);

    /**
     * Orphans are recognised by an inherited variable or, where the environment must stay empty, by their directory.
     */
    LeakCheck(Path workingDirectory, Map<String, String> environment) {
        this.workingDirectory = workingDirectory;
        if (!environment.isEmpty()) {
            environment.put(MARK, workingDirectory.toString());
        }
    }

    void assertNone(Result result) {
        Wait.untilAsserted(GRACE, () -> {
            assertThat(processes().stream().map(process -> process.pid() + " " + process.info()))
                    .as("processes left by %s", result)
                    .isEmpty();
            assertThat(files()).as("files left by %s", result).isEmpty();
        });
    }

    List<ProcessHandle> processes() {
        return ProcessHandle.allProcesses().filter(this::isOurs).toList();
    }

    private boolean isOurs(ProcessHandle process) {
        return read(process, "environ").contains(MARK + "=" + workingDirectory + "\0")
                || directoryOf(process).filter(workingDirectory::equals).isPresent();
    }

    /** A new file that a live process has mapped, or has in its arguments, belongs to some other run. */
    private List<Path> files() {
        return Folders.list(SHARED_MEMORY).stream()
                .filter(file -> !filesBefore.contains(file))
                .filter(file ->
                        !OTHER_SUITES.matcher(file.getFileName().toString()).lookingAt())
                .filter(file -> ProcessHandle.allProcesses().noneMatch(process -> uses(process, file)))
                .toList();
    }

    private static boolean uses(ProcessHandle process, Path file) {
        return read(process, "maps").contains(file.toString())
                || read(process, "cmdline").contains(file.toString());
    }

    private static Optional<Path> directoryOf(ProcessHandle process) {
        try {
            return Optional.of(Files.readSymbolicLink(Path.of("/proc/" + process.pid(), "cwd")));
        } catch (IOException goneOrNotOurs) {
            return Optional.empty();
        }
    }

    private static String read(ProcessHandle process, String file) {
        try {
            return Files.readString(Path.of("/proc/" + process.pid(), file), ISO_8859_1);
        } catch (IOException goneOrNotOurs) {
            return "";
        }
    }
}
