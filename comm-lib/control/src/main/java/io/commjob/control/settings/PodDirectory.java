package io.commjob.control.settings;

import java.nio.file.Path;

/** The files in the volume that a pod's sidecar and app share. */
public record PodDirectory(Path root) {
    public static final String VARIABLE = "COMMJOB_DIR";

    /** Stands in for {@link #VARIABLE} in the command of a job with launch Once; the launcher's once.h says why. */
    public static final String FIRST_POD_VARIABLE = "COMMJOB_FIRST_POD_DIR";

    public static final PodDirectory DEFAULT = new PodDirectory(Path.of("/commjob"));

    public Path launcher() {
        return root.resolve("bin/commjob-launch");
    }

    public Path launcherSocket() {
        return root.resolve("launcher.sock");
    }

    /** With launch Once, where the remote-start agent and its server reach the sidecar. */
    public Path remoteSocket() {
        return root.resolve("remote.sock");
    }

    /** With launch Once, the folder of the hostfiles. */
    public Path remote() {
        return root.resolve("remote");
    }

    public Path hostfile() {
        return remote().resolve("hostfile");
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

    /** In a flexible job, the variables of the pod's place in this attempt, as a line NAME=VALUE for each. */
    public Path placeVariables() {
        return root.resolve("place.env");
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
