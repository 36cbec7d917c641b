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
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The throw-away cluster's API server through {@code kubectl proxy}, since a process for each request would cost too much. */
final class ApiServer implements AutoCloseable {
    private static final String METADATA_ONLY = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
    private static final Pattern WRITE = Pattern.compile("verb=\"(POST|PUT|PATCH|APPLY|DELETE)\"");
    /** All that the operator writes but its lease. The status of pods is the benchmark's to write. */
    private static final Pattern OPERATORS = Pattern.compile(
            "resource=\"(pods|services|secrets|networkpolicies|events)\".*subresource=\"\"|resource=\"commjobs\".*subresource=\"status\"");

    private final HttpClient http = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();
    private final Running proxy = Command.of("kubectl", "proxy", "--port=0").start();
    private final String base =
            "http://" + proxy.awaitOutput("127\\.0\\.0\\.1:\\d+").group();

    JsonNode get(String path) {
        return Documents.json(send(request(path).timeout(Wait.PATIENCE), HttpResponse.BodyHandlers.ofString()));
    }

    void post(String path, JsonNode object) {
        write("POST", path, "application/json", object);
    }

    void patch(String path, JsonNode patch) {
        write("PATCH", path, "application/merge-patch+json", patch);
    }

    /** The metadata of each object that is added to a collection from now on. */
    Stream<JsonNode> additions(String collection) {
        return send(
                        request(collection + "?watch&timeoutSeconds=600").header("Accept", METADATA_ONLY),
                        HttpResponse.BodyHandlers.ofLines())
                .filter(line -> line.startsWith("{\"type\":\"ADDED\""))
                .map(line -> Documents.json(line).at("/object/metadata"));
    }

    /** The writes so far, by anyone, of the kinds that the operator makes. */
    long writes() {
        try (Stream<String> lines =
                send(request("/metrics").timeout(Wait.PATIENCE), HttpResponse.BodyHandlers.ofLines())) {
            return lines.filter(line -> line.startsWith("apiserver_request_total{"))
                    .filter(WRITE.asPredicate().and(OPERATORS.asPredicate()))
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
                        .timeout(Wait.PATIENCE)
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
