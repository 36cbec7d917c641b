package io.commjob.e2e.operator.scale;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Documents;
import io.commjob.e2e.harness.Running;
import io.commjob.e2e.harness.Wait;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.stream.Stream;

/**
 * The throw-away cluster's API server through {@code kubectl proxy}, since a process for each request would cost too
 * much.
 */
final class ApiServer implements AutoCloseable {
    private static final String METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
    /**
     * The API server counts requests by flow schema, and not by user. This one matches all of the operator's writes but
     * its lease's.
     */
    private static final String OPERATORS_WRITES = """
            metadata: {name: commjob-writes}
            spec:
              matchingPrecedence: 1000
              priorityLevelConfiguration: {name: workload-low}
              rules:
                - subjects: [{kind: ServiceAccount, serviceAccount: {namespace: commjob-system, name: commjob}}]
                  resourceRules:
                    - verbs: [create, update, patch, delete]
                      apiGroups: ["", commjob.io, networking.k8s.io, scheduling.volcano.sh]
                      resources: ["*"]
                      namespaces: ["*"]
            """;

    private final HttpClient http = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();
    private final Running proxy = Command.of("kubectl", "proxy", "--port=0").start();
    private final String base =
            "http://" + proxy.awaitOutput("127\\.0\\.0\\.1:\\d+").group();

    ApiServer() {
        post("/apis/flowcontrol.apiserver.k8s.io/v1/flowschemas", Documents.yaml(OPERATORS_WRITES));
    }

    JsonNode get(String path) {
        return Documents.json(send(request(path).timeout(Wait.TIMEOUT), HttpResponse.BodyHandlers.ofString()));
    }

    void post(String path, JsonNode object) {
        write("POST", path, "application/json", object);
    }

    void patch(String path, JsonNode patch) {
        write("PATCH", path, "application/merge-patch+json", patch);
    }

    /** The metadata of each object of a collection that only grows, as it appears. */
    Stream<JsonNode> additions(String collection) {
        return send(
                        request(collection + "?watch=true&resourceVersion=0&timeoutSeconds=900")
                                .header("Accept", METADATA_ONLY),
                        HttpResponse.BodyHandlers.ofLines())
                .map(Documents::json)
                .filter(event -> switch (event.path("type").asText()) {
                    case "ADDED" -> true;
                    case "MODIFIED" -> false;
                    default -> throw new AssertionError("The watch brought " + event);
                })
                .map(event -> event.at("/object/metadata"));
    }

    /** The operator's writes so far. */
    long writes() {
        try (Stream<String> lines =
                send(request("/metrics").timeout(Wait.TIMEOUT), HttpResponse.BodyHandlers.ofLines())) {
            return lines.filter(line -> line.startsWith(
                            "apiserver_flowcontrol_dispatched_requests_total{flow_schema=\"commjob-writes\""))
                    .mapToLong(line -> (long) Double.parseDouble(line.substring(line.lastIndexOf(' '))))
                    .sum();
        }
    }

    @Override
    public void close() {
        http.shutdownNow();
        proxy.close();
    }

    private void write(String method, String path, String type, JsonNode body) {
        send(
                request(path)
                        .timeout(Wait.TIMEOUT)
                        .header("Content-Type", type)
                        .method(method, HttpRequest.BodyPublishers.ofString(body.toString())),
                HttpResponse.BodyHandlers.ofString());
    }

    private HttpRequest.Builder request(String path) {
        return HttpRequest.newBuilder(URI.create(base + path));
    }

    private <T> T send(HttpRequest.Builder request, HttpResponse.BodyHandler<T> handler) {
        try {
            HttpResponse<T> response = http.send(request.build(), handler);
            if (response.statusCode() >= 300) {
                throw new AssertionError(response + ": " + response.body());
            }
            return response.body();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new AssertionError(e);
        }
    }
}
