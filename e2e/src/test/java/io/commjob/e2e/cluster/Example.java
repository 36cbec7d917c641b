package io.commjob.e2e.cluster;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.Documents;
import io.commjob.e2e.harness.Repository;
import java.util.List;

/** {@code examples/allreduce.yaml}, and variations of it. */
final class Example {
    static final String NAME = "allreduce";
    static final List<String> PODS = List.of("allreduce-worker-0", "allreduce-worker-1");
    static final long PAYLOAD_BYTES = 16 << 20;

    private final ObjectNode job = (ObjectNode) Documents.yaml(Repository.read("examples/allreduce.yaml"));

    /** The line that a rank prints once it has checked its sum. */
    static String successLine(int rank) {
        return "rank " + rank + " of 4: summed 16 MiB to [10.0, 20.0, 30.0, ...], and all 4194304 elements are right";
    }

    /** Sets the user of the app's container alone, so the sidecar keeps its image's. */
    Example asUser(long uid) {
        pod().withObject("/containers/0/securityContext").put("runAsUser", uid).put("runAsGroup", uid);
        return this;
    }

    /** Runs a shell script as each rank, in the image that has a shell. */
    Example withScript(String script) {
        ObjectNode app = (ObjectNode) pod().at("/containers/0");
        ArrayNode command = app.put("image", Cluster.TEST_IMAGE).putArray("command");
        command.add("sh").add("-c").add(script);
        return this;
    }

    String manifest() {
        return job.toString();
    }

    private ObjectNode pod() {
        return (ObjectNode) job.at("/spec/roles/0/template/spec");
    }
}
