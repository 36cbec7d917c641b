package io.commjob.e2e.release;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.Namespace;
import io.commjob.e2e.harness.OnCluster;
import io.commjob.e2e.harness.Wait;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;

/** What the operator shows of a job. Its pod is gated, so no container has to start. */
@OnCluster
@Execution(CONCURRENT)
class OperatorSurfaceTest {
    private static final int METRICS_PORT = 8080;
    private static final String MANIFEST = """
            apiVersion: commjob.io/v1alpha1
            kind: CommJob
            metadata: {name: listed}
            spec:
              roles:
                - name: w
                  pods: 1
                  template:
                    spec:
                      schedulingGates: [{name: example.com/gate}]
                      containers: [{name: app, image: none, command: [app]}]
            """;

    @Test
    void metricsAreListed(Namespace namespace, Cluster cluster) {
        Namespace system = cluster.namespace(Cluster.OPERATOR_NAMESPACE);
        List<String> scrapes = new ArrayList<>();
        namespace.apply(MANIFEST);

        // Of several replicas, only the leader has a job's series. They are all there once its pod is.
        namespace.await("pod/listed-w-0", _ -> true);
        Wait.untilAsserted(() -> {
            scrapes.clear();
            system.podNames().forEach(pod -> scrapes.add(system.httpGet(pod, METRICS_PORT, "/metrics")));
            assertThat(scrapes).anyMatch(scrape -> scrape.contains('"' + namespace.name() + '"'));
        });

        Listing.of("operator-metrics").check(MetricNames.of(String.join("\n", scrapes)));
    }

    /** After an upgrade, the operator finds the pods of running jobs by the names that the old one gave. */
    @Test
    void podLabelsAndAnnotationsAreListed(Namespace namespace) {
        namespace.apply(MANIFEST);

        JsonNode pod = namespace.await("pod/listed-w-0", _ -> true);

        List<String> lines = new ArrayList<>();
        pod.at("/metadata/labels").forEachEntry((key, _) -> lines.add("label " + key));
        pod.at("/metadata/annotations").forEachEntry((key, _) -> lines.add("annotation " + key));
        for (JsonNode container : pod.at("/spec/initContainers")) {
            lines.add("container " + container.get("name").asText());
            container
                    .path("ports")
                    .forEach(port ->
                            lines.add("port %s = %s".formatted(port.get("name").asText(), port.get("containerPort"))));
        }
        Listing.of("pod").check(lines);
    }
}
