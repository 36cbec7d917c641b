package io.commjob.e2e.mpilibrary;

import static org.assertj.core.api.Assertions.assertThat;

import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Mpi;
import io.commjob.e2e.harness.Repository;
import io.commjob.e2e.harness.Result;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Which jobs get the MPI library, and that it does no harm where it has nothing to do. */
class PreloadTest {
    private static final String LIBRARY =
            Repository.DIST.resolve("inject/lib/libcommjob-mpi.so").toString();

    private static final String USERS_LIBRARY = "libm.so.6";

    @Test
    void onlyACommandThatLeadsToAnMpiProgramGetsIt(@TempDir Path folder) throws IOException {
        String program = Mpi.OPEN_MPI_4.program("deadlock.c").getFirst();
        Path script = Files.writeString(folder.resolve("job.sh"), "cd /tmp && exec " + program + " \"$@\"\n");
        Path python = Files.writeString(folder.resolve("solve.py"), "from mpi4py import MPI\n");
        Path other = Files.writeString(folder.resolve("train.py"), "import torch\n");
        List<String> words = List.of(other.toString(), program, script.toString(), python.toString());

        List<String> lists = preloadOfRoles(folder, words, Map.of());

        assertThat(lists.getFirst()).isEqualTo(USERS_LIBRARY);
        assertThat(lists.subList(1, 4)).allMatch(list -> list.matches(USERS_LIBRARY + ":/.*/libcommjob-mpi.so"));
    }

    @Tag("slow")
    @Test
    void aVariableOverridesTheGuess(@TempDir Path folder) throws IOException {
        String program = Mpi.OPEN_MPI_4.program("deadlock.c").getFirst();

        assertThat(preloadOfRoles(folder, List.of(program), Map.of("COMMJOB_MPI_RECORD", "false")))
                .containsExactly(USERS_LIBRARY);
        assertThat(preloadOfRoles(folder, List.of("true"), Map.of("COMMJOB_MPI_RECORD", "true")))
                .allMatch(list -> list.endsWith("/libcommjob-mpi.so"));

        Result refused = Command.commjob("run", "--", "true")
                .env("COMMJOB_MPI_RECORD", "yes")
                .run();
        assertThat(refused.exitCode()).isEqualTo(1);
        assertThat(refused.err()).contains("COMMJOB_MPI_RECORD must be true or false, but is \"yes\"");
    }

    @Test
    void itNeedsOnlyAnOldLibcAndExportsOnlyMpisNames() {
        String headers = Command.of("x86_64-conda-linux-gnu-readelf", "--dynamic", "--version-info", LIBRARY)
                .output();
        assertThat(matches("(?:Shared library|rpath|runpath): \\[(.*)]", headers))
                .containsExactlyInAnyOrder("libc.so.6", "libpthread.so.0", "libdl.so.2");
        assertThat(matches("GLIBC_2\\.(\\d+)", headers)).allMatch(minor -> Integer.parseInt(minor) <= 17);

        String symbols =
                Command.of("x86_64-conda-linux-gnu-nm", "--dynamic", LIBRARY).output();
        assertThat(matches(" [Uw] (\\w+)", symbols)).isNotEmpty().noneMatch(name -> name.contains("MPI"));
        assertThat(matches(" [TDB] (\\w+)", symbols))
                .contains("MPI_Allreduce", "PMPI_Allreduce_c")
                .allMatch(name -> name.matches("P?MPI_\\w+|__asan_default_options"));
    }

    @Test
    void anUnknownMpiGetsEveryArgumentAsItWas(@TempDir Path folder) {
        Path library = compile(folder, "libunknown.so", "-shared", "-fPIC", "-DLIBRARY");
        Path program = compile(folder, "program", library.toString());

        Result result = preloaded(program.toString())
                .env("COMMJOB_MPI_COLLECTIVES", "true")
                .run()
                .succeeded();

        assertThat(result.out()).isEqualTo("every argument arrived\n");
        assertThat(result.err()).contains("because it has none of the ABIs that CommJob knows");
    }

    @Test
    void aProgramWithAddressSanitizerStillStarts(@TempDir Path folder) {
        Path library = compile(folder, "libunknown.so", "-shared", "-fPIC", "-DLIBRARY");
        Path program = compile(folder, "program", library.toString(), "-fsanitize=address");

        assertThat(preloaded(program.toString())
                        .env("ASAN_OPTIONS", "detect_leaks=0")
                        .output())
                .isEqualTo("every argument arrived\n");
    }

    @Test
    void itWorksUnderMuslsLoader(@TempDir Path folder) {
        Path library = compile(folder, "libunknown.so", "-shared", "-fPIC", "-DLIBRARY");
        Path program = compile(folder, "program", library.toString());

        Result result = preloaded("/lib/ld-musl-x86_64.so.1", program.toString())
                .env("COMMJOB_MPI_COLLECTIVES", "true")
                .run()
                .succeeded();

        assertThat(result.out()).isEqualTo("every argument arrived\n");
        assertThat(result.err()).contains("because it has none of the ABIs that CommJob knows");
    }

    @Test
    void aProcessWithoutMpiDoesNotNoticeIt() {
        Result result = preloaded("sh", "-c", "grep -c libcommjob-mpi /proc/self/maps")
                .env("COMMJOB_MPI_COLLECTIVES", "true")
                .run()
                .succeeded();

        assertThat(Integer.parseInt(result.out().strip())).isPositive();
        assertThat(result.err()).isEmpty();
    }

    /** Runs one role for each word, with that word in its command, and returns each rank's LD_PRELOAD. */
    private static List<String> preloadOfRoles(Path folder, List<String> words, Map<String, String> variables)
            throws IOException {
        StringBuilder manifest = new StringBuilder("""
            apiVersion: commjob.io/v1alpha1
            kind: CommJob
            metadata: {name: %s}
            spec:
              sharedMemory: 4Mi
              roles:
            """.formatted(MpiJobs.newName()));
        for (int role = 0; role < words.size(); role++) {
            manifest.append("""
                  - name: role%d
                    pods: 1
                    template:
                      spec:
                        containers:
                        - {name: app, image: none, command: [sh, -c, 'echo "$RANK has $LD_PRELOAD"', '%s']}
                """.formatted(role, words.get(role)));
        }
        Command run = Command.commjob(
                        "run",
                        "-f",
                        Files.writeString(folder.resolve("job.yaml"), manifest).toString())
                .env("LD_PRELOAD", USERS_LIBRARY);
        variables.forEach(run::env);
        String out = run.output();
        List<String> lists = new ArrayList<>();
        for (int rank = 0; rank < words.size(); rank++) {
            lists.addAll(matches(rank + " has (.*)", out));
        }
        assertThat(lists).hasSameSizeAs(words);
        return lists;
    }

    private static Command preloaded(String... words) {
        return Command.of(words).env("LD_PRELOAD", LIBRARY);
    }

    private static Path compile(Path folder, String name, String... options) {
        Path output = folder.resolve(name);
        Command.of("x86_64-conda-linux-gnu-gcc", "-o", output.toString())
                .with(Repository.ROOT.resolve("e2e/mpi/unknown-mpi.c").toString())
                .with(options)
                .output();
        return output;
    }

    private static List<String> matches(String regex, String text) {
        return Pattern.compile(regex)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .toList();
    }
}
