package io.commjob.e2e.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;

/** An MPI library that {@code make mpi-tools} has installed. It compiles the programs of {@code e2e/mpi/}. */
public enum Mpi {
    OPEN_MPI_4(Path.of("/usr"), ".openmpi", "/usr/bin/gcc", "/usr/bin/gfortran"),
    OPEN_MPI_5("openmpi"),
    MPICH("mpich");

    private final Path prefix;
    private final String toolSuffix;
    private final String cCompiler;
    private final String fortranCompiler;

    @SuppressWarnings("ImmutableEnumChecker") // A cache.
    private final Map<String, Path> compiled = new ConcurrentHashMap<>();

    Mpi(String toolchain) {
        this(
                toolchain(toolchain),
                "",
                toolchain("build") + "/bin/x86_64-conda-linux-gnu-gcc",
                toolchain("fortran") + "/bin/x86_64-conda-linux-gnu-gfortran");
    }

    Mpi(Path prefix, String toolSuffix, String cCompiler, String fortranCompiler) {
        this.prefix = prefix;
        this.toolSuffix = toolSuffix;
        this.cCompiler = cCompiler;
        this.fortranCompiler = fortranCompiler;
    }

    /** The folder that holds the library's {@code bin}. */
    public Path prefix() {
        return prefix;
    }

    /** The full path of one of the library's own programs, such as {@code mpirun} or {@code mpicc}. */
    public String tool(String name) {
        return prefix.resolve("bin/" + name + toolSuffix).toString();
    }

    /** A Python whose mpi4py uses this library. */
    public String python() {
        return prefix.resolve("bin/python3").toString();
    }

    /**
     * The command that runs a file of {@code e2e/mpi/}. A {@code .c} or {@code .f90} file is compiled once in each run
     * of the tests, into a folder that every user can read.
     */
    public List<String> program(String file) {
        return file.endsWith(".py")
                ? List.of(python(), "-B", source(file))
                : List.of(compiled.computeIfAbsent(file, _ -> compile(file, "mpicc"))
                        .toString());
    }

    /** The same for a C file, but built for the standard ABI of MPI 5, which MPICH has as a second library. */
    public static List<String> standardAbiProgram(String file) {
        return List.of(MPICH.compiled
                .computeIfAbsent("abi " + file, _ -> MPICH.compile(file, "mpicc_abi"))
                .toString());
    }

    private Path compile(String file, String cWrapper) {
        Path program = Output.FOLDER.resolve(name() + "-" + cWrapper + "-" + file.replace('.', '-'));
        Command compiler = file.endsWith(".c")
                ? Command.of(tool(cWrapper), "-std=gnu11", "-Wall", "-Werror", "-pthread")
                : Command.of(tool("mpifort"));
        compiler.with("-O1", "-o", program.toString(), source(file), "-lm")
                // The compilers link with an older glibc than some of the library's own dependencies need.
                .with("-Wl,--allow-shlib-undefined", "-Wl,-rpath," + prefix.resolve("lib"))
                .env("OMPI_CC", cCompiler)
                .env("MPICH_CC", cCompiler)
                .env("OMPI_FC", fortranCompiler)
                .env("MPICH_FC", fortranCompiler)
                .output();
        return program;
    }

    private static String source(String file) {
        return Repository.ROOT.resolve("e2e/mpi").resolve(file).toString();
    }

    private static Path toolchain(String name) {
        return Path.of(Objects.requireNonNull(System.getenv("COMMJOB_TOOLS"), "source scripts/env.sh first"), name);
    }

    private static final class Output {
        static final Path FOLDER = create();

        private static Path create() {
            try {
                Path folder = Files.createTempDirectory("e2e-mpi-");
                Runtime.getRuntime().addShutdownHook(new Thread(() -> Folders.delete(folder)));
                return Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
