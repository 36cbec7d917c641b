package io.commjob.e2e.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.net.URLEncoder;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.awaitility.core.ConditionTimeoutException;

/** One namespace of the cluster. Objects are named as kubectl names them: {@code pod/train-worker-0}. */
public final class Namespace implements AutoCloseable {
    private static final Set<String> TERMINAL_PHASES = Set.of("Succeeded", "Failed");

    private final Cluster cluster;
    private final ApiReader api;
    private final String name;

    Namespace(Cluster cluster, String name) {
        this.cluster = cluster;
        this.api = cluster.api();
        this.name = name;
    }

    public String name() {
        return name;
    }

    public Command kubectl(String... arguments) {
        return cluster.kubectl("--namespace", name).with(arguments);
    }

    /** Makes the API server refuse pods that break the {@code restricted} Pod Security level. */
    public void enforceRestricted() {
        cluster.kubectl("label", "namespace", name, "pod-security.kubernetes.io/enforce=restricted")
                .output();
    }

    public void apply(String manifest) {
        tryApply(manifest).succeeded();
    }

    public Result tryApply(String manifest) {
        return kubectl("apply", "-f", "-").input(manifest).run();
    }

    public JsonNode get(String object) {
        return Documents.json(api.get(pathOf(object)).required());
    }

    public Optional<JsonNode> find(String object) {
        ApiReader.Response response = api.get(pathOf(object));
        return response.code() == 404 ? Optional.empty() : Optional.of(Documents.json(response.required()));
    }

    /**
     * The objects of one or more kinds ({@code pods,services}). Options are {@code --selector=} and {@code
     * --field-selector=}.
     */
    public List<JsonNode> list(String kinds, String... options) {
        String query = Stream.of(options).map(Namespace::queryParameter).collect(Collectors.joining("&"));
        return Stream.of(kinds.split(",", -1))
                .map(kind -> api.get(api.pathOf(kind, name) + "?" + query).required())
                .flatMap(text -> Documents.json(text).path("items").valueStream())
                .toList();
    }

    /** The Events of all CommJobs, each as a line "TYPE REASON MESSAGE". */
    public String jobEvents() {
        return list("events", "--field-selector=involvedObject.kind=CommJob").stream()
                .map(event -> Stream.of("type", "reason", "message")
                        .map(field -> event.path(field).asText())
                        .collect(Collectors.joining(" ")))
                .collect(Collectors.joining("\n"));
    }

    /** The names of all pods, in order. */
    public List<String> podNames() {
        return list("pods").stream()
                .map(pod -> pod.at("/metadata/name").asText())
                .toList();
    }

    /** Waits until the object exists and meets the condition, and returns it. */
    public JsonNode await(String object, Predicate<JsonNode> condition) {
        AtomicReference<JsonNode> last = new AtomicReference<>();
        try {
            return Wait.forValue(object, Wait.TIMEOUT, () -> {
                Optional<JsonNode> found = find(object);
                found.ifPresent(last::set);
                return found.filter(condition);
            });
        } catch (ConditionTimeoutException e) {
            throw new AssertionError(object + " never met the condition; it was last " + last.get(), e);
        }
    }

    /** Waits for a CommJob's phase, and returns the job. It fails at once if the job ends in another. */
    public JsonNode awaitPhase(String job, String phase) {
        return await("commjob/" + job, found -> {
            String current = found.at("/status/phase").asText();
            if (!current.equals(phase) && TERMINAL_PHASES.contains(current)) {
                throw new AssertionError(job + " ended before it was " + phase + ": " + found.path("status"));
            }
            return current.equals(phase);
        });
    }

    /** The log of the pod's first container. */
    public String logs(String pod) {
        return logs(pod, firstContainer(get("pod/" + pod)));
    }

    /** The whole log of a pod whose containers are ending. The job's phase changes before the last line is written. */
    public String finalLogs(String pod) {
        await(
                "pod/" + pod,
                found -> found.at("/status/containerStatuses/0/state").has("terminated"));
        return logs(pod);
    }

    public String logs(String pod, String container) {
        return readLog(pod, container).required();
    }

    /** Waits until the log of the pod's first container holds the text, and returns the log. */
    public String awaitLog(String pod, String text) {
        return Wait.forValue(
                text + " in the log of " + pod,
                Wait.TIMEOUT,
                () -> find("pod/" + pod)
                        .map(found -> readLog(pod, firstContainer(found)))
                        .filter(log -> log.code() == 200 && log.body().contains(text))
                        .map(ApiReader.Response::body));
    }

    /** The body of an HTTP GET from a pod. */
    public String httpGet(String pod, int port, String path) {
        return api.get(pathOf("pod/" + pod) + ":" + port + "/proxy" + path).required();
    }

    /** The jobs, pods, Events and logs, for debugging a failed test. */
    String describe() {
        String logs = podNames().stream()
                .map(pod -> kubectl("logs", pod, "--all-containers", "--prefix", "--tail=40", "--ignore-errors"))
                .map(command -> command.run().out())
                .collect(Collectors.joining());
        String statuses = list("commjobs").stream()
                .map(job -> job.at("/metadata/name").asText() + ": " + job.path("status") + "\n")
                .collect(Collectors.joining());
        Command operatorLog = cluster.namespace(Cluster.OPERATOR_NAMESPACE)
                .kubectl("logs", "--selector", "app.kubernetes.io/instance=" + Cluster.RELEASE, "--tail=40");
        return statuses
                + kubectl("get", "pods", "--output=wide").run().out()
                + kubectl("events").run().out()
                + logs
                + operatorLog.run().out();
    }

    /** Frees the cores for the next test: pods get one second, not their grace period. */
    @Override
    public void close() {
        cluster.kubectl("delete", "namespace", name, "--wait=false").output();
        kubectl("delete", "commjobs,pods", "--all", "--wait=false", "--grace-period=1", "--ignore-not-found")
                .output();
    }

    private String pathOf(String object) {
        String[] kindAndName = object.split("/", 2);
        return api.pathOf(kindAndName[0], name) + "/" + kindAndName[1];
    }

    private ApiReader.Response readLog(String pod, String container) {
        return api.get(pathOf("pod/" + pod) + "/log?container=" + container);
    }

    private static String firstContainer(JsonNode pod) {
        return pod.at("/spec/containers/0/name").asText();
    }

    private static String queryParameter(String option) {
        String[] flagAndValue = option.split("=", 2);
        String parameter = switch (flagAndValue[0]) {
            case "--selector" -> "labelSelector";
            case "--field-selector" -> "fieldSelector";
            default -> throw new IllegalArgumentException("Not an option of list: " + option);
        };
        return parameter + "=" + URLEncoder.encode(flagAndValue[1], UTF_8);
    }
}
