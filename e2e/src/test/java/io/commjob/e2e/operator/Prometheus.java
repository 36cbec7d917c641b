package io.commjob.e2e.operator;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.e2e.harness.Cluster;
import io.commjob.e2e.harness.Documents;
import io.commjob.e2e.harness.Running;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A real Prometheus in the control plane's network. The Prometheus operator does not run here, so this class does its
 * part: it turns the chart's ServiceMonitor, PodMonitor and PrometheusRule into a configuration.
 */
final class Prometheus implements AutoCloseable {
    private static final String ADDRESS = "127.0.0.1:9090";

    private final Cluster cluster;
    private final Map<String, JsonNode> chart;
    private final String kubeconfig;
    private final Running server;

    Prometheus(Cluster cluster, Path folder) throws IOException {
        this.cluster = cluster;
        this.chart = render(cluster);
        this.kubeconfig = cluster.command("printenv", "KUBECONFIG").output().strip();

        ObjectNode config =
                (ObjectNode) Documents.yaml("{global: {evaluation_interval: 1s}, rule_files: [rules.yaml]}");
        config.putArray("scrape_configs")
                .add(scrape("ServiceMonitor", "endpoints", "endpoints", "service", "endpoint_port_name"))
                .add(scrape("PodMonitor", "podMetricsEndpoints", "pod", "pod", "pod_container_port_name"));
        Files.writeString(
                folder.resolve("rules.yaml"),
                object("PrometheusRule").path("spec").toString());
        Files.writeString(folder.resolve("config.yaml"), config.toString());
        server = cluster.command(
                        System.getenv("COMMJOB_TOOLS") + "/prometheus/bin/prometheus",
                        "--web.listen-address=" + ADDRESS,
                        "--config.file=" + folder.resolve("config.yaml"),
                        "--storage.tsdb.path=" + folder.resolve("data"))
                .start();
        server.awaitOutput("ready to receive web requests");
    }

    /** The dashboards, as the chart hands them to Grafana. */
    List<JsonNode> dashboards() {
        return object("ConfigMap")
                .path("data")
                .valueStream()
                .map(file -> Documents.json(file.asText()))
                .toList();
    }

    /**
     * The series of an instant query, each with its {@code metric} and {@code value}. Those that are not a number are
     * no data.
     */
    List<JsonNode> query(String expression) {
        return Documents.json(cluster.command(
                                "promtool", "query", "instant", "--format=json", "http://" + ADDRESS, expression)
                        .output())
                .valueStream()
                .filter(series -> !series.at("/value/1").asText().equals("NaN"))
                .toList();
    }

    @Override
    public void close() {
        server.close();
    }

    private JsonNode object(String kind) {
        return requireNonNull(chart.get(kind), kind);
    }

    private JsonNode scrape(String kind, String endpoints, String role, String selected, String portLabel) {
        JsonNode spec = object(kind).path("spec");
        JsonNode endpoint = spec.path(endpoints).get(0);
        ObjectNode job = (ObjectNode) Documents.yaml("""
                job_name: %s
                scrape_interval: %s
                honor_labels: %s
                kubernetes_sd_configs: [{role: %s, kubeconfig_file: "%s"}]
                relabel_configs:
                  - {source_labels: [__meta_kubernetes_namespace], target_label: namespace}
                  - {source_labels: [__meta_kubernetes_pod_name], target_label: pod}
                """.formatted(
                        kind,
                        endpoint.path("interval").asText(),
                        endpoint.path("honorLabels").asBoolean(),
                        role,
                        kubeconfig));
        ArrayNode steps = job.withArrayProperty("relabel_configs");
        keep(steps, portLabel, endpoint.path("port").asText());
        spec.at("/selector/matchLabels")
                .forEachEntry((key, value) -> keep(steps, selected + "_label_" + key, value.asText()));
        spec.at("/selector/matchExpressions")
                .forEach(exists -> keep(
                        steps, selected + "_labelpresent_" + exists.path("key").asText(), "true"));
        endpoint.path("relabelings")
                .forEach(step -> steps.addObject()
                        .put("action", step.path("action").asText())
                        .put("target_label", step.path("targetLabel").asText())
                        .set("source_labels", step.path("sourceLabels")));
        return job;
    }

    private static void keep(ArrayNode steps, String label, String value) {
        steps.addObject()
                .put("action", "keep")
                .put("regex", value)
                .putArray("source_labels")
                .add("__meta_kubernetes_" + label.replaceAll("\\W", "_"));
    }

    private static Map<String, JsonNode> render(Cluster cluster) {
        String documents = cluster.command(
                        "helm",
                        "template",
                        Cluster.RELEASE,
                        "helm/commjob",
                        "--show-only",
                        "templates/monitoring.yaml",
                        "--set-json",
                        "monitoring={\"serviceMonitor\": true, \"podMonitor\": true, \"prometheusRule\": true, \"dashboards\": true, \"interval\": \"2s\"}")
                .output();
        return Pattern.compile("^---$", Pattern.MULTILINE)
                .splitAsStream(documents)
                .filter(text -> !text.isBlank())
                .map(Documents::yaml)
                .collect(Collectors.toMap(object -> object.path("kind").asText(), Function.identity()));
    }
}
