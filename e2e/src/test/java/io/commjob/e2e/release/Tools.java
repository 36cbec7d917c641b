package io.commjob.e2e.release;

import static java.util.Objects.requireNonNull;

import io.commjob.e2e.harness.Command;
import java.io.IOException;
import java.nio.file.Path;

/** Programs of the pinned toolchain. */
final class Tools {
    private Tools() {}

    /** With links resolved, as a process reports the files that it has loaded. */
    static Path folder(String name) {
        String tools = requireNonNull(System.getenv("COMMJOB_TOOLS"), "COMMJOB_TOOLS is not set: use `make e2e`");
        try {
            return Path.of(tools, name).toRealPath();
        } catch (IOException e) {
            throw new AssertionError(tools + " has no " + name + ": use `make e2e`", e);
        }
    }

    /** GCC, or one of binutils. */
    static Command gnu(String name) {
        return Command.of(
                folder("build").resolve("bin/x86_64-conda-linux-gnu-" + name).toString());
    }

    static Command helm(String... arguments) {
        return Command.of(folder("build").resolve("bin/helm").toString()).with(arguments);
    }

    static String python() {
        return folder("python-oldest").resolve("bin/python").toString();
    }
}
