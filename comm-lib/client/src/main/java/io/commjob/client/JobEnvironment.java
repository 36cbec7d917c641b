package io.commjob.client;

import io.commjob.channel.ChannelFiles;
import io.commjob.client.CommJobException.Reason;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** Finds the rank and the sidecar in environment variables. discovery-cases.tsv has the rules, which C shares. */
record JobEnvironment(Map<String, String> variables) {
    /** With launch Once, the command and its children have this in place of their pod's own variables. */
    private static final String FIRST_POD_DIRECTORY = "COMMJOB_FIRST_POD_DIR";

    /** Ours, then those of the launchers of Open MPI, MPICH and Horovod. */
    private static final List<String> LOCAL_RANKS =
            List.of("LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "HOROVOD_LOCAL_RANK");

    JobEnvironment {
        if (!variables.containsKey("COMMJOB_ATTEMPT")) {
            throw new CommJobException(
                    Reason.NO_SIDECAR,
                    "This program has no CommJob sidecar: start it in a CommJob or with `commjob run`.");
        }
    }

    Path directory() {
        String fallback = variables.getOrDefault(FIRST_POD_DIRECTORY, ChannelFiles.DEFAULT_DIRECTORY);
        return Path.of(variables.getOrDefault("COMMJOB_DIR", fallback));
    }

    int attempt() {
        return number("COMMJOB_ATTEMPT", 0);
    }

    /** Negative if the program expects no particular size. */
    int worldSize() {
        return number("WORLD_SIZE", Integer.MIN_VALUE);
    }

    int rank() {
        int rank = number("RANK", 0);
        if (rank < 0) {
            return rankFromLocalRank();
        }
        try {
            // torchrun may number the pods in its own order, so that its RANK belongs to another pod.
            return variables.containsKey("TORCHELASTIC_RUN_ID") ? rankFromLocalRank() : rank;
        } catch (CommJobException noLocalRank) {
            return rank;
        }
    }

    private int rankFromLocalRank() {
        int firstRank = number("COMMJOB_FIRST_RANK", 0);
        if (firstRank < 0 && variables.containsKey(FIRST_POD_DIRECTORY)) {
            firstRank = 0;
        }
        int localRank = LOCAL_RANKS.stream()
                .filter(variables::containsKey)
                .findFirst()
                .map(name -> number(name, 0))
                .orElse(-1);
        if (firstRank < 0 || localRank < 0 || localRank > Integer.MAX_VALUE - firstRank) {
            throw CommJobException.invalid("Neither RANK nor LOCAL_RANK is set: with launch PerPod, set one for each"
                    + " process that you start, or call Session.open(rank).");
        }
        return firstRank + localRank;
    }

    /** Returns -1 if the variable is not set. */
    private int number(String name, int min) {
        String text = variables.get(name);
        try {
            int value = text == null ? -1 : Integer.parseInt(text);
            if (text == null || value >= min) {
                return value;
            }
        } catch (NumberFormatException e) {
            // Reported below.
        }
        throw CommJobException.invalid(name + " must be a whole number, but is \"" + text + "\".");
    }
}
