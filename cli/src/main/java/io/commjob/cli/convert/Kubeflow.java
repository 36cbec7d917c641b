package io.commjob.cli.convert;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** What MPIJob and PyTorchJob have in common. */
final class Kubeflow {
    /** With the restart policy ExitCode, the codes up to this one are permanent errors. */
    private static final int LAST_PERMANENT_CODE = 127;

    private Kubeflow() {}

    /** The operators accept a replica type in any case. */
    static Optional<Fields> replica(Fields replicaSpecs, String type) {
        return replicaSpecs.names().stream()
                .filter(name -> name.equalsIgnoreCase(type) && replicaSpecs.has(name))
                .findFirst()
                .map(replicaSpecs::object);
    }

    static Optional<String> restartPolicy(Fields replica) {
        return replica.choice("restartPolicy", "Always", "OnFailure", "Never", "ExitCode");
    }

    static void makeSmallExitCodesFatal(ObjectNode spec) {
        ArrayNode codes = spec.withObjectProperty("runPolicy").putArray("fatalExitCodes");
        IntStream.rangeClosed(1, LAST_PERMANENT_CODE).forEach(codes::add);
    }

    /** For the restart policy Never, under which the limit had no effect. */
    static void dropBackoffLimit(ObjectNode spec, Notes notes) {
        JsonNode limit = spec.withObjectProperty("runPolicy").remove("backoffLimit");
        if (limit != null && limit.asInt() > 0) {
            notes.dropped("spec.runPolicy.backoffLimit", "the restart policy Never allowed no restart");
        }
    }

    /** Call it after the roles have been added. */
    static void runPolicy(Fields old, ObjectNode spec) {
        ObjectNode policy = spec.withObjectProperty("runPolicy");
        for (String name : List.of("backoffLimit", "activeDeadlineSeconds", "ttlSecondsAfterFinished")) {
            old.count(name).ifPresent(value -> policy.put(name, value));
        }
        old.flag("suspend").ifPresent(value -> policy.put("suspend", value));
        cleanPodPolicy(old, spec);
        old.drop("managedBy", "a CommJob runs on the cluster where it is created");
        scheduling(old.object("schedulingPolicy"), spec);
    }

    /** Running and None both mean our default, since a CommJob's pods stop when it ends. */
    static void cleanPodPolicy(Fields old, ObjectNode spec) {
        if (old.choice("cleanPodPolicy", "All", "Running", "None").equals(Optional.of("All"))) {
            spec.withObjectProperty("runPolicy").put("keepPods", "Never");
        }
    }

    /** Only Volcano reads the queue. */
    private static void scheduling(Fields old, ObjectNode spec) {
        Optional<String> queue = old.text("queue");
        boolean volcano = spec.path("roles")
                .valueStream()
                .anyMatch(
                        role -> role.at("/template/spec/schedulerName").asText().equals("volcano"));
        if (queue.isPresent() || volcano) {
            ObjectNode scheduling = spec.putObject("scheduling").put("gang", "Volcano");
            queue.ifPresent(name -> scheduling.put("queue", name));
        }
        String whole = "with scheduling.gang, the gang is all of the job's pods";
        old.drop("minAvailable", whole);
        old.drop("minResources", whole);
        old.drop("priorityClass", "set priorityClassName in the first role's template");
        old.drop("scheduleTimeoutSeconds", "runPolicy.startupDeadlineSeconds comes closest, but fails the job");
    }
}
