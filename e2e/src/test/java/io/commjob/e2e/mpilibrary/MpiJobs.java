package io.commjob.e2e.mpilibrary;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Documents;
import io.commjob.e2e.harness.Wait;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/** Builds the {@code commjob run} lines of these tests, and asks a running job for its status. */
final class MpiJobs {
    private MpiJobs() {}

    /** Unique, so that {@code commjob status} finds no other test's job. */
    static String newName() {
        return "mpi" + UUID.randomUUID().toString().substring(0, 8);
    }

    /** Two pods of two ranks. Flags, {@code --} and the command must follow. */
    static Command run(String name) {
        return Command.commjob("run", "--name", name, "--pods", "2", "--ranks-per-pod", "2", "--shared-memory", "4Mi");
    }

    /** The sidecar takes every collective that it can do, whatever its size. */
    static Command runTakingAll(String name) {
        return run(name).with("--mpi-collectives", "commjob").env("COMMJOB_MPI_MIN_BYTES", "0");
    }

    /** On a busy machine a pod may answer too late, so it asks until all have. */
    static List<JsonNode> ranks(String name) {
        return Wait.forValue(
                        "a status of all pods",
                        Wait.TIMEOUT,
                        () -> Optional.of(Documents.json(Command.commjob("status", name, "--json")
                                        .output()))
                                .filter(status -> status.get("silent").isEmpty()))
                .get("pods")
                .valueStream()
                .flatMap(pod -> pod.get("ranks").valueStream())
                .toList();
    }

    /** The way is "sidecar" or "library". */
    static long bytes(List<JsonNode> ranks, String way) {
        return ranks.stream()
                .mapToLong(rank -> rank.at("/collectiveBytes/" + way).asLong())
                .sum();
    }
}
