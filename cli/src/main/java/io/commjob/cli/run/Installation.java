package io.commjob.cli.run;

import io.commjob.cli.common.UserError;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The folder that {@code make dist} builds, which may have been moved. */
record Installation(Path home) {
    static Installation find() {
        String home = System.getenv("COMMJOB_HOME");
        if (home == null) {
            throw new UserError("COMMJOB_HOME is not set; start this program as dist/bin/commjob");
        }
        Installation installation = new Installation(Path.of(home));
        for (Path program : List.of(installation.sidecar(), installation.launcher())) {
            if (!Files.isExecutable(program)) {
                throw new UserError("the installation is incomplete: " + program + " is missing or not executable");
            }
        }
        return installation;
    }

    Path sidecar() {
        return home.resolve("bin/commjob-sidecar");
    }

    Path injected() {
        return home.resolve("inject");
    }

    Path launcher() {
        return injected().resolve("bin/commjob-launch");
    }

    /** Puts our commands first on the PATH, and our Java last as a fallback. */
    String extendPath(String path) {
        return home.resolve("bin") + ":" + path + ":" + home.resolve("runtime/bin");
    }
}
