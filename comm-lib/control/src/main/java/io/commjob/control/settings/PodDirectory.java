package io.commjob.control.settings;

import java.nio.file.Path;

/** The files in the volume that a pod's sidecar and app share. */
public record PodDirectory(Path root) {
    public static final String VARIABLE = "COMMJOB_DIR";
    public static final PodDirectory DEFAULT = new PodDirectory(Path.of("/commjob"));

    public Path launcher() {
        return root.resolve("bin/commjob-launch");
    }

    public Path launcherSocket() {
        return root.resolve("launcher.sock");
    }

    /** The {@link Ports} that the sidecar has bound, as JSON. It appears when the sidecar is ready. */
    public Path ports() {
        return root.resolve("ports.json");
    }

    /**
     * The {@link PmiAddress} of the current attempt, for the launcher. Each line is one of these:
     *
     * <pre>
     * LOCAL_RANK NAME=VALUE    a variable of that rank
     * default NAME=VALUE       a variable of all ranks, unless it is set
     * remove NAME              a file to remove from /dev/shm after the attempt
     * </pre>
     */
    public Path pmiVariables() {
        return root.resolve("pmi.env");
    }

    /** Where an MPI library keeps its own files. The launcher empties it after each attempt. */
    public Path mpiFiles() {
        return root.resolve("mpi");
    }

    /** Its creation lets {@code commjob-launch --hold} exit. */
    public Path finished() {
        return root.resolve("finished");
    }

    /** The status of the last attempt that the sidecar joined, which outlives the sidecar's process. */
    public Path journal() {
        return root.resolve("journal.json");
    }
}
