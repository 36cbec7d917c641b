package io.commjob.e2e.harness;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.awaitility.core.ConditionTimeoutException;

/** kubectl within one namespace. Objects are named as kubectl names them: {@code pod/train-worker-0}. */
public final class Namespace implements AutoCloseable {
    private static final Set<String> TERMINAL_PHASES = Set.of("Succeeded", "Failed");

    private final Cluster cluster;
    private final String name;

    Namespace(Cluster cluster, String name) {
        this.cluster = cluster;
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
        return Documents.json(kubectl("get", object, "--output=json").output());
    }

    public Optional<JsonNode> find(String object) {
        String text =
                kubectl("get", object, "--output=json", "--ignore-not-found").output();
        return text.isBlank() ? Optional.empty() : Optional.of(Documents.json(text));
    }

    /** The objects of one or more kinds ({@code pods,services}), narrowed by options such as a selector. */
    public List<JsonNode> list(String kinds, String... options) {
        String text = kubectl("get", kinds, "--output=json").with(options).output();
        return Documents.json(text).path("items").valueStream().toList();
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
        try (Watch watch = new Watch(this, object)) {
            return Wait.forValue(object, Wait.PATIENCE, () -> {
                Optional<JsonNode> found = watch.latest();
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

    /** The log of the pod's default container. */
    public String logs(String pod) {
        return kubectl("logs", pod).output();
    }

    /** The whole log of a pod whose containers are ending. The job's phase changes before the last line is written. */
    public String finalLogs(String pod) {
        await(
                "pod/" + pod,
                found -> found.at("/status/containerStatuses/0/state").has("terminated"));
        return logs(pod);
    }

    public String logs(String pod, String container) {
        return kubectl("logs", pod, "--container", container).output();
    }

    /** Waits until the log of the pod's default container holds the text, and returns the log. */
    public String awaitLog(String pod, String text) {
        return Wait.forValue(
                text + " in the log of " + pod,
                Wait.PATIENCE,
                () -> Optional.of(kubectl("logs", pod).run().out()).filter(log -> log.contains(text)));
    }

    /** The body of an HTTP GET from a pod. */
    public String httpGet(String pod, int port, String path) {
        return kubectl("get", "--raw", "/api/v1/namespaces/%s/pods/%s:%d/proxy%s".formatted(name, pod, port, path))
                .output();
    }

    /** What someone who debugs a failed test wants to see. */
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
}
