package io.commjob.e2e.operator;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import io.commjob.e2e.harness.Documents;
import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.Wait;
import java.util.List;
import java.util.function.Predicate;

/** Looks at jobs, and at their pods, as a user would. */
final class Jobs {
    private Jobs() {}

    static JsonNode status(Namespace ns, String job) {
        return ns.get("commjob/" + job).path("status");
    }

    static JsonNode await(Namespace ns, String job, String phase) {
        return ns.awaitPhase(job, phase).path("status");
    }

    static JsonNode awaitStatus(Namespace ns, String job, Predicate<JsonNode> test) {
        return ns.await("commjob/" + job, found -> test.test(found.path("status")))
                .path("status");
    }

    /** Returns the status's message. */
    static String awaitReason(Namespace ns, String job, String reason) {
        return awaitStatus(ns, job, status -> status.path("reason").asText().equals(reason))
                .path("message")
                .asText();
    }

    /** Waits until an attempt from this one on is running. */
    static JsonNode awaitAttempt(Namespace ns, String job, int attempt) {
        return awaitStatus(ns, job, status -> {
            assertThat(status.path("phase").asText()).as("%s", status).isNotEqualTo("Failed");
            return status.path("attempt").asInt() >= attempt
                    && status.path("phase").asText().equals("Running");
        });
    }

    static JsonNode condition(JsonNode status, String type) {
        return find(status.path("conditions"), "type", type);
    }

    static boolean holds(JsonNode status, String type) {
        return condition(status, type).path("status").asText().equals("True");
    }

    static JsonNode sidecar(JsonNode pod) {
        return find(pod.at("/spec/initContainers"), "name", "commjob");
    }

    static JsonNode find(JsonNode list, String field, String value) {
        return list.valueStream()
                .filter(item -> item.path(field).asText().equals(value))
                .findFirst()
                .orElse(JsonNodeFactory.instance.missingNode());
    }

    static void awaitEvent(Namespace ns, String reason, String text) {
        Wait.untilAsserted(() -> assertThat(
                        ns.list("events", "--field-selector=involvedObject.kind=CommJob,reason=" + reason))
                .anySatisfy(event -> assertThat(event.path("message").asText()).contains(text)));
    }

    static void awaitPods(Namespace ns, String... names) {
        Wait.untilAsserted(() -> assertThat(ns.podNames()).containsExactlyInAnyOrder(names));
    }

    static List<String> podUids(Namespace ns) {
        return ns.list("pods").stream()
                .map(pod -> pod.at("/metadata/uid").asText())
                .toList();
    }

    static void patch(Namespace ns, String object, String yaml) {
        ns.kubectl(
                        "patch",
                        object,
                        "--type=merge",
                        "--patch",
                        Documents.yaml("{" + yaml + "}").toString())
                .output();
    }

    /** Ends {@link Manifest#WAIT_FOR_RELEASE} in these pods. */
    static void release(Namespace ns, String... pods) {
        for (String pod : pods) {
            // The pod may end before kubectl hears that the command has.
            ns.kubectl("exec", pod, "--", "touch", "/commjob/go").run();
        }
    }
}
