package io.commjob.e2e.release;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Turns JSON into lines such as {@code status .pods[].name: string}. The root names the document. */
final class JsonPaths {
    private JsonPaths() {}

    /** The path and type of each value. */
    static List<String> ofDocument(String root, JsonNode value) {
        List<String> lines = new ArrayList<>();
        String type = value.isIntegralNumber() ? "integer" : value.getNodeType().name();
        lines.add(root.strip() + ": " + type.toLowerCase(Locale.ROOT));
        if (value.isArray()) {
            value.forEach(element -> lines.addAll(ofDocument(root + "[]", element)));
        }
        value.forEachEntry((name, field) -> lines.addAll(ofDocument(root + "." + name, field)));
        return lines;
    }

    /** The path and type of each field of a JSON schema, and each value that an enum allows. */
    static List<String> ofSchema(String root, JsonNode schema) {
        List<String> lines = new ArrayList<>();
        JsonNode type = schema.path("type");
        (type.isArray() ? type.valueStream() : Stream.of(type))
                .forEach(each -> lines.add(root.strip() + ": " + each.asText("any")));
        schema.path("enum").forEach(value -> lines.add(root + " allows " + value));
        schema.path("properties").forEachEntry((name, field) -> lines.addAll(ofSchema(root + "." + name, field)));
        if (schema.has("items")) {
            lines.addAll(ofSchema(root + "[]", schema.get("items")));
        }
        if (schema.path("additionalProperties").isObject()) {
            lines.addAll(ofSchema(root + ".*", schema.get("additionalProperties")));
        }
        return lines;
    }
}
