package io.commjob.crds;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** Writes the CRD's schema as Markdown: a table for each object. */
final class ReferencePage {
    private final StringBuilder page = new StringBuilder();

    private ReferencePage() {}

    static String of(JsonNode crd) {
        JsonNode root = crd.at("/spec/versions/0/schema/openAPIV3Schema");
        ReferencePage reference = new ReferencePage();
        reference.rules(root);
        root.path("properties").forEachEntry(reference::section);
        return reference.page.toString();
    }

    private void section(String path, JsonNode object) {
        page.append("\n### ").append(path).append("\n\n| field | type | default | meaning |\n|---|---|---|---|\n");
        List<String> required = texts(object.path("required"));
        object.path("properties")
                .forEachEntry((name, field) -> page.append("| `%s` | %s | %s | %s |\n"
                        .formatted(
                                name,
                                type(field),
                                required.contains(name) ? "required" : defaultOf(field),
                                escape(field.path("description").asText()))));
        rules(object);
        object.path("properties").forEachEntry((name, field) -> {
            // The pod template is Kubernetes' own, of which the schema declares only a few fields.
            if (field.has("properties") && !field.has("x-kubernetes-preserve-unknown-fields")) {
                section(path + "." + name, field);
            } else if (field.path("items").has("properties")) {
                section(path + "." + name + "[]", field.get("items"));
            }
        });
    }

    private void rules(JsonNode object) {
        List<String> messages = new ArrayList<>(messagesOf(object));
        object.path("properties").forEachEntry((name, field) -> {
            if (!field.has("properties")) {
                messagesOf(field).forEach(message -> messages.add("`" + name + "`: " + message));
            }
        });
        if (!messages.isEmpty()) {
            page.append("\n`kubectl apply` refuses a mistake with one of these messages:\n\n");
            messages.forEach(
                    message -> page.append("- ").append(escape(message)).append('\n'));
        }
    }

    private static List<String> messagesOf(JsonNode schema) {
        return schema.path("x-kubernetes-validations").findValuesAsText("message");
    }

    private static String type(JsonNode field) {
        if (field.has("enum")) {
            return texts(field.get("enum")).stream().collect(Collectors.joining("`, `", "`", "`"));
        }
        if (field.has("x-kubernetes-int-or-string")) {
            return "quantity";
        }
        if (field.has("items")) {
            return "list of " + type(field.get("items"));
        }
        if (field.has("additionalProperties")) {
            return "map of " + type(field.get("additionalProperties"));
        }
        if (field.has("minimum") && field.path("maximum").asLong() < Integer.MAX_VALUE) {
            return String.format(
                    Locale.ROOT,
                    "%,d to %,d",
                    field.get("minimum").asLong(),
                    field.path("maximum").asLong());
        }
        return field.path("format").asText(field.path("type").asText());
    }

    private static String defaultOf(JsonNode field) {
        return field.path("default").isValueNode() ? "`" + field.get("default").asText() + "`" : "";
    }

    private static List<String> texts(JsonNode list) {
        return list.valueStream().map(JsonNode::asText).toList();
    }

    private static String escape(String text) {
        return text.replaceAll("[<*|]", "\\\\$0");
    }
}
