package io.commjob.cli.convert;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.commjob.cli.common.UserError;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A pod template on its way into a role. It stays as it is, apart from what would not work. */
final class Template {
    private static final Map<String, String> LABELS = Map.of(
            "training.kubeflow.org/job-name", "commjob.io/job-name",
            "training.kubeflow.org/replica-type", "commjob.io/role",
            "training.kubeflow.org/replica-index", "commjob.io/role-index",
            "jobset.sigs.k8s.io/jobset-name", "commjob.io/job-name",
            "jobset.sigs.k8s.io/jobset-uid", "commjob.io/job-uid",
            "jobset.sigs.k8s.io/replicatedjob-name", "commjob.io/role");
    private static final Pattern FOREIGN_LABEL = Pattern.compile(
            "(training\\.kubeflow\\.org|jobset\\.sigs\\.k8s\\.io)/[-a-z]+|batch\\.kubernetes\\.io/job-name");
    private static final Pattern FIELD_PATH = Pattern.compile("metadata\\.(?:labels|annotations)\\['(.*)']");

    private final ObjectNode node;
    private final String path;
    private final Notes notes;
    private final ObjectNode app;
    private final String appPath;

    /** The container with this name is the app, or else the first. */
    Template(Fields owner, String appName) {
        path = owner.path("template");
        notes = owner.notes();
        JsonNode given = owner.take("template").orElseThrow(() -> new UserError(path + " is missing"));
        removeNulls(given);
        JsonNode containers = given.at("/spec/containers");
        if (!containers.isArray()
                || containers.isEmpty()
                || !containers.valueStream().allMatch(JsonNode::isObject)) {
            throw new UserError(path + ".spec.containers must be a list of at least one container");
        }
        node = (ObjectNode) given;
        int index = IntStream.range(0, containers.size())
                .filter(at -> containers.get(at).path("name").asText().equals(appName))
                .findFirst()
                .orElse(0);
        app = (ObjectNode) containers.get(index);
        appPath = path + ".spec.containers[" + index + "]";
        for (String list : List.of("command", "args", "env")) {
            if (app.has(list) && !app.get(list).isArray()) {
                throw new UserError(appPath(list) + " must be a list");
            }
        }
    }

    ObjectNode app() {
        return app;
    }

    ObjectNode spec() {
        return node.withObjectProperty("spec");
    }

    String appPath(String field) {
        return appPath + "." + field;
    }

    /** The app's command and args, joined by spaces. */
    String commandLine() {
        return Stream.of("command", "args")
                .flatMap(list -> app.path(list).valueStream())
                .map(JsonNode::asText)
                .collect(Collectors.joining(" "));
    }

    Optional<JsonNode> variable(String name) {
        return app.path("env")
                .valueStream()
                .filter(entry -> entry.path("name").asText().equals(name))
                .findFirst();
    }

    void addVariable(String name, String value, String why) {
        if (variable(name).isEmpty()) {
            app.withArrayProperty("env").addObject().put("name", name).put("value", value);
            notes.changed(appPath("env"), "added " + name + "=" + value + ", " + why);
        }
    }

    void dropFromApp(String field, String reason) {
        if (app.remove(field) != null) {
            notes.dropped(appPath(field), reason);
        }
    }

    /** Replaces the matches in the app's command, args and variables. */
    void rewriteApp(Pattern pattern, Function<MatchResult, String> replacement) {
        for (String field : List.of("command", "args", "env")) {
            rewrite(app.path(field), appPath(field), pattern, replacement);
        }
    }

    /** Replaces the matches anywhere in the pod's spec. */
    void rewrite(Pattern pattern, Function<MatchResult, String> replacement) {
        rewrite(spec(), path + ".spec", pattern, replacement);
    }

    /** Tells of each match in the pod's spec. */
    void warnOf(Pattern pattern, String why) {
        editTexts(spec(), path + ".spec", (at, text) -> {
            pattern.matcher(text).results().forEach(match -> notes.check(at, match.group() + " " + why));
            return text;
        });
    }

    /** Gives this value to each variable that reads the old operator's label or annotation. */
    void fixValueOf(String label, String value) {
        for (JsonNode variable : spec().findParents("valueFrom")) {
            Matcher key = FIELD_PATH.matcher(
                    variable.at("/valueFrom/fieldRef/fieldPath").asText());
            if (key.matches() && key.group(1).equals(label)) {
                ((ObjectNode) variable).put("value", value).remove("valueFrom");
                notes.changed(
                        path,
                        "the variable " + variable.path("name").asText() + " is " + value + " in place of " + label);
            }
        }
    }

    /** Points the downward API and the label selectors from the old operator's label to ours. */
    void renameLabel(String old, String ours) {
        String quoted = Pattern.quote(old);
        rewrite(
                Pattern.compile("^metadata\\.(labels|annotations)\\['" + quoted + "']$"),
                _ -> "metadata.labels['" + ours + "']");
        rewrite(Pattern.compile("^" + quoted + "$"), _ -> ours);
        for (JsonNode selector : spec().findValues("matchLabels")) {
            if (selector instanceof ObjectNode labels && labels.has(old)) {
                labels.set(ours, labels.remove(old));
                notes.changed(path, "matchLabels has " + ours + " in place of " + old);
            }
        }
    }

    /** Adds the role to the spec. */
    void addAsRole(ObjectNode jobSpec, String name, int pods, int ranksPerPod, String launch) {
        // Only a label that the operator sets is gone; the template's own stay.
        LABELS.entrySet().stream()
                .sorted(Map.Entry.comparingByKey())
                .filter(label -> !node.at("/metadata/labels").has(label.getKey()))
                .forEach(label -> renameLabel(label.getKey(), label.getValue()));
        warnOf(FOREIGN_LABEL, "is not set on a CommJob's pods");
        spec().findValues("matchLabels").stream()
                .flatMap(JsonNode::propertyStream)
                .map(Map.Entry::getKey)
                .filter(key -> FOREIGN_LABEL.matcher(key).matches())
                .forEach(key -> notes.check(path, key + " is not set on a CommJob's pods"));
        JsonNode restartPolicy = spec().remove("restartPolicy");
        if (restartPolicy != null && !restartPolicy.asText().equals("Never")) {
            notes.dropped(
                    path + ".spec.restartPolicy", "a failure restarts all ranks, up to runPolicy.backoffLimit times");
        }
        ArrayNode containers = spec().withArrayProperty("containers");
        if (!containers.get(0).equals(app)) {
            containers.removeIf(app::equals).insert(0, app);
            notes.changed(appPath, "moved to the front, since the first container is the app");
        }
        ObjectNode role = jobSpec.withArrayProperty("roles")
                .addObject()
                .put("name", name)
                .put("pods", pods)
                .put("ranksPerPod", ranksPerPod);
        role.put("launch", launch).set("template", node);
    }

    private interface TextEdit {
        String apply(String path, String text);
    }

    private void rewrite(JsonNode value, String start, Pattern pattern, Function<MatchResult, String> replacement) {
        editTexts(
                value,
                start,
                (at, text) -> pattern.matcher(text).replaceAll(match -> {
                    String next = replacement.apply(match);
                    if (!next.equals(match.group())) {
                        notes.changed(at, match.group() + " became " + next);
                    }
                    return Matcher.quoteReplacement(next);
                }));
    }

    /** Returns what takes the value's place. Lists and objects are edited in place. */
    private static JsonNode editTexts(JsonNode value, String at, TextEdit edit) {
        if (value instanceof ArrayNode list) {
            for (int index = 0; index < list.size(); index++) {
                list.set(index, editTexts(list.get(index), at + "[" + index + "]", edit));
            }
        } else if (value instanceof ObjectNode object) {
            object.properties()
                    .forEach(field -> field.setValue(editTexts(field.getValue(), at + "." + field.getKey(), edit)));
        }
        return value.isTextual() ? new TextNode(edit.apply(at, value.asText())) : value;
    }

    /** The API server drops them too. */
    private static void removeNulls(JsonNode value) {
        if (value instanceof ObjectNode object) {
            object.removeNulls();
        }
        value.forEach(Template::removeNulls);
    }
}
