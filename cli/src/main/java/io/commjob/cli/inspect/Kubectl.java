package io.commjob.cli.inspect;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.commjob.cli.common.SidecarClient;
import io.commjob.cli.common.UserError;
import io.commjob.control.status.FailureRecord;
import io.commjob.control.status.HttpApi;
import io.commjob.control.status.JobReport;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reaches a job on a cluster through the user's kubectl, so that every authentication method works. */
record Kubectl(List<String> flags) {
    private static final Pattern FORWARDING = Pattern.compile("Forwarding from 127\\.0\\.0\\.1:(\\d+)");

    /** Uses port-forward, which works even where a NetworkPolicy or a firewall blocks the API server's pod proxy. */
    byte[] fromCoordinator(String job, JsonNode status, String path) throws IOException, InterruptedException {
        String first = status.at("/membership/members").asText().replaceFirst("\\D.*", "");
        JsonNode pod = get(
                        "pods",
                        "--selector=commjob.io/job-name=" + job + ",commjob.io/pod-index="
                                + (first.isEmpty() ? "0" : first))
                .path("items")
                .valueStream()
                .filter(item -> item.at("/status/phase").asText().equals("Running"))
                .min(Comparator.comparing(item -> item.path("metadata").has("deletionTimestamp")))
                .orElse(null);
        if (pod == null) {
            throw new UserError("job " + job + " has no running pod to ask; it is "
                    + status.path("phase").asText("new") + ": "
                    + status.path("message").asText(""));
        }
        String name = pod.at("/metadata/name").asText();
        Process forward =
                start("port-forward", "--address=" + SidecarClient.LOOPBACK, "pod/" + name, ":" + httpPort(pod, name));
        try {
            Matcher port = FORWARDING.matcher(
                    String.valueOf(withTimeout(() -> forward.inputReader(UTF_8).readLine())));
            if (!port.find()) {
                throw failure(forward.getErrorStream());
            }
            String token = pod.at("/metadata/annotations")
                    .path(HttpApi.TOKEN_ANNOTATION)
                    .asText();
            return new SidecarClient(Integer.parseInt(port.group(1)), token).get(path, TargetJob.TIMEOUT);
        } finally {
            forward.destroyForcibly();
        }
    }

    private static int httpPort(JsonNode pod, String name) {
        return pod.at("/spec/initContainers")
                .valueStream()
                .flatMap(container -> container.path("ports").valueStream())
                .filter(port -> port.path("name").asText().equals("commjob-http"))
                .findFirst()
                .orElseThrow(() -> new UserError("pod " + name + " has no CommJob sidecar"))
                .path("containerPort")
                .asInt();
    }

    /** Whether there is a kubectl that is set up for any cluster. */
    boolean hasContext() throws InterruptedException {
        try {
            return withTimeout(start("config", "current-context")::waitFor) == 0
                    || System.getenv("KUBERNETES_SERVICE_HOST") != null;
        } catch (UserError noKubectl) {
            return false;
        }
    }

    JsonNode get(String kind, String which) throws IOException, InterruptedException {
        return new ObjectMapper().readTree(run("get", kind, which, "--output=json"));
    }

    Optional<JobReport> lastFailure(String job, String uid) throws IOException, InterruptedException {
        byte[] json = run("get", "configmap", FailureRecord.configMap(job, uid), "--ignore-not-found", "--output=json");
        JsonNode record = new ObjectMapper().readTree(json).path("binaryData").path(FailureRecord.KEY);
        return record.isTextual() ? Optional.of(FailureRecord.read(record.binaryValue())) : Optional.empty();
    }

    /** Returns its standard output. */
    byte[] run(String... arguments) throws InterruptedException {
        Process kubectl = start(arguments);
        try {
            byte[] out = withTimeout(kubectl.getInputStream()::readAllBytes);
            if (withTimeout(kubectl::waitFor) != 0) {
                throw failure(kubectl.getErrorStream());
            }
            return out;
        } finally {
            kubectl.destroyForcibly();
        }
    }

    private Process start(String... arguments) {
        List<String> words = new ArrayList<>(List.of("kubectl"));
        words.addAll(List.of(arguments));
        words.addAll(flags);
        try {
            return new ProcessBuilder(words)
                    .redirectInput(ProcessBuilder.Redirect.INHERIT)
                    .start();
        } catch (IOException e) {
            throw new UserError("there is no kubectl on the PATH to ask a cluster", e);
        }
    }

    private static UserError failure(InputStream stderr) throws InterruptedException {
        String text = new String(withTimeout(stderr::readAllBytes), UTF_8).strip();
        return new UserError(
                "kubectl failed" + (text.isEmpty() ? "" : ": " + text.substring(text.lastIndexOf('\n') + 1)));
    }

    private static <T> T withTimeout(Callable<T> work) throws InterruptedException {
        FutureTask<T> task = new FutureTask<>(work);
        Thread.ofPlatform().daemon().start(task);
        try {
            return task.get(TargetJob.TIMEOUT.toSeconds(), TimeUnit.SECONDS);
        } catch (ExecutionException | TimeoutException e) {
            throw new UserError("kubectl gave no answer within " + TargetJob.TIMEOUT.toSeconds() + " s", e);
        }
    }
}
