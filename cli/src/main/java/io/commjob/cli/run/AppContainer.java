package io.commjob.cli.run;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.cli.common.SidecarClient;
import io.commjob.cli.common.UserError;
import io.commjob.lifecycle.plan.JobPlan;
import io.commjob.lifecycle.plan.PodPlan;
import io.commjob.lifecycle.plan.RolePlan;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Resolves the app container's variables and expands {@code $(NAME)}, as a kubelet would. */
final class AppContainer {
    static final String NODE = "localhost";

    private static final Pattern REFERENCE = Pattern.compile("\\$\\$|\\$\\(([^)]*)\\)");
    private static final Pattern METADATA_KEY = Pattern.compile("metadata\\.(labels|annotations)\\['(.*)']");

    private final PodPlan pod;
    private final String podName;
    private final Map<String, String> caller;
    private final Map<String, String> variables;

    /**
     * Resolves the container's variables.
     *
     * @param defaults the pod's variables, which the user's own override
     * @param caller the environment of {@code commjob run}, which stands in for Secrets and ConfigMaps
     */
    AppContainer(PodPlan pod, String podName, Map<String, String> defaults, Map<String, String> caller) {
        this.pod = pod;
        this.podName = podName;
        this.caller = caller;
        this.variables = new LinkedHashMap<>(defaults);
        for (JsonNode variable : pod.role().app().path("env")) {
            String name = variable.path("name").asText();
            if (name.isEmpty() || name.contains("=") || name.contains("\0")) {
                throw new UserError(
                        "role " + pod.role().name() + " has a variable with the invalid name \"" + name + "\"");
            }
            valueOf(name, variable).ifPresent(value -> variables.put(name, value));
        }
    }

    /** Warnings about the parts of the templates that a local run ignores. */
    static List<String> warnings(JobPlan job) {
        Set<String> ignored = new LinkedHashSet<>();
        List<String> notes = new ArrayList<>();
        for (RolePlan role : job.roles()) {
            JsonNode spec = role.template().path("spec");
            Stream.of("initContainers", "volumes")
                    .filter(field -> !spec.path(field).isEmpty())
                    .forEach(ignored::add);
            if (spec.path("containers").size() > 1) {
                ignored.add("the other containers");
            }
            if (!role.app().path("envFrom").isEmpty()) {
                ignored.add("envFrom");
            }
            String directory = role.app().path("workingDir").asText("");
            if (!directory.isEmpty() && workingDirectory(role).isEmpty()) {
                notes.add("there is no " + directory + " here, so role " + role.name() + " runs in the current folder");
            }
        }
        if (!ignored.isEmpty()) {
            notes.add("only the app's command runs here, without " + String.join(", ", ignored));
        }
        return notes;
    }

    static Optional<Path> workingDirectory(RolePlan role) {
        return Optional.of(role.app().path("workingDir").asText(""))
                .filter(directory -> !directory.isEmpty() && !directory.contains("\0"))
                .map(Path::of)
                .filter(Files::isDirectory);
    }

    Map<String, String> variables() {
        return variables;
    }

    List<String> command() {
        JsonNode app = pod.role().app();
        if (pod.role().usesEntrypoint()) {
            throw new UserError("role " + pod.role().name()
                    + " needs a command to run here, where there is no image and so no ENTRYPOINT");
        }
        return Stream.concat(app.path("command").valueStream(), app.path("args").valueStream())
                .map(word -> expand(word.asText("")))
                .toList();
    }

    /** As in Kubernetes, {@code $$} is one dollar sign, and a reference to an unset variable stays as it is. */
    private String expand(String text) {
        if (text.contains("\0")) {
            throw new UserError("role " + pod.role().name() + " has a NUL character in its command or variables");
        }
        return REFERENCE
                .matcher(text)
                .replaceAll(match -> Matcher.quoteReplacement(
                        match.group(1) == null ? "$" : variables.getOrDefault(match.group(1), match.group())));
    }

    private Optional<String> valueOf(String name, JsonNode variable) {
        JsonNode from = variable.path("valueFrom");
        if (!from.isObject()) {
            return Optional.of(expand(variable.path("value").asText("")));
        }
        Optional<String> value =
                field(from.at("/fieldRef/fieldPath").asText()).or(() -> Optional.ofNullable(caller.get(name)));
        if (value.isEmpty() && !from.findPath("optional").asBoolean()) {
            throw new UserError(
                    "the variable " + name + " takes its value from the cluster, so set it in your environment");
        }
        return value;
    }

    private Optional<String> field(String path) {
        Matcher key = METADATA_KEY.matcher(path);
        if (key.matches()) {
            String fromTemplate = pod.role()
                    .template()
                    .path("metadata")
                    .path(key.group(1))
                    .path(key.group(2))
                    .asText("");
            return Optional.of(ownLabel(key.group(2)).orElse(fromTemplate));
        }
        return Optional.ofNullable(
                switch (path) {
                    case "metadata.name", "metadata.uid" -> podName;
                    case "metadata.namespace", "spec.serviceAccountName" -> "default";
                    case "spec.nodeName" -> NODE;
                    case "status.podIP", "status.podIPs", "status.hostIP", "status.hostIPs" -> SidecarClient.LOOPBACK;
                    default -> null;
                });
    }

    private Optional<String> ownLabel(String key) {
        return Optional.ofNullable(
                switch (key) {
                    case "commjob.io/job-name" -> pod.job();
                    case "commjob.io/role" -> pod.role().name();
                    case "commjob.io/role-index", "batch.kubernetes.io/job-completion-index" ->
                        String.valueOf(pod.indexInRole());
                    case "commjob.io/pod-index" -> String.valueOf(pod.index());
                    default -> null;
                });
    }
}
