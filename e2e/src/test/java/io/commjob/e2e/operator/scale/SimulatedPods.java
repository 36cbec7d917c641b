package io.commjob.e2e.operator.scale;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.Command;
import io.commjob.e2e.harness.Documents;
import io.commjob.e2e.harness.Repository;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/**
 * Simulates the kubelet and the sidecars of pods that no scheduler places. It gives each pod a status and an address in
 * the control plane's own network, and answers the operator's long polls there.
 */
final class SimulatedPods implements AutoCloseable {
    private static final String NETWORK = "10.250.0.0/16";
    private static final String CONTROL_PLANE = "10.200.0.1";
    private static final int HTTP_PORT = 7471;
    private static final int LONG_POLL_SECONDS = 20;

    private final ApiServer api;
    private final HttpServer sidecars;
    private final Map<String, String> jobAt = new ConcurrentHashMap<>();
    private final Map<String, CountDownLatch> ends = new ConcurrentHashMap<>();

    SimulatedPods(ApiServer api) throws IOException {
        this.api = api;
        Command.of("ip", "route", "add", "local", NETWORK, "dev", "lo").output();
        Command.of(Cluster.SCRIPT.toString(), "node", "node1", "ip", "route", "add", NETWORK, "via", CONTROL_PLANE)
                .in(Repository.ROOT)
                .output();
        sidecars = HttpServer.create(new InetSocketAddress(HTTP_PORT), 1024, "/status", this::answer);
        sidecars.setExecutor(Executors.newVirtualThreadPerTaskExecutor());
        sidecars.start();
    }

    void start(JsonNode pod) {
        String address = "10.250.%d.%d".formatted(jobAt.size() / 250, jobAt.size() % 250 + 1);
        jobAt.put(address, jobOf(pod));
        setStatus(pod, "phase: Running, podIP: %s, podIPs: [{ip: %1$s}]".formatted(address), "running: {}");
    }

    /** Has the sidecars of the pod's job report that every rank has exited with 0. */
    void endRanks(JsonNode pod) {
        end(jobOf(pod)).countDown();
    }

    void stop(JsonNode pod) {
        setStatus(pod, "phase: Succeeded", "terminated: {exitCode: 0}");
    }

    @Override
    public void close() {
        sidecars.stop(0);
    }

    private void setStatus(JsonNode pod, String fields, String appState) {
        api.patch(
                "/api/v1/namespaces/%s/pods/%s/status"
                        .formatted(
                                pod.path("namespace").asText(), pod.path("name").asText()),
                Documents.yaml(
                        "status: {%s, containerStatuses: [{name: app, state: {%s}}]}".formatted(fields, appState)));
    }

    private void answer(HttpExchange exchange) throws IOException {
        try (exchange) {
            String job = requireNonNull(
                    jobAt.get(exchange.getLocalAddress().getAddress().getHostAddress()));
            boolean upToDate = exchange.getRequestURI().getQuery().equals("after=1");
            boolean ended = end(job).await(upToDate ? LONG_POLL_SECONDS : 0, TimeUnit.SECONDS);
            byte[] status = """
                    {"job": "%s", "attempt": 0, "revision": %d, "state": "%s", "attached": true, "lanes": ["tcp/eth0"]}
                    """.formatted(job, ended ? 2 : 1, ended ? "SUCCEEDED" : "RUNNING")
                    .getBytes(UTF_8);
            exchange.sendResponseHeaders(200, status.length);
            exchange.getResponseBody().write(status);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private CountDownLatch end(String job) {
        return ends.computeIfAbsent(job, _ -> new CountDownLatch(1));
    }

    private static String jobOf(JsonNode pod) {
        return pod.at("/labels/commjob.io~1job-uid").asText();
    }
}
