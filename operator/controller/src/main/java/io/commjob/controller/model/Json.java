package io.commjob.controller.model;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.lifecycle.plan.InvalidJobException;
import java.util.Optional;

/** Helpers for editing JSON that a user wrote, where any field may have the wrong type. */
public final class Json {
    static final ObjectMapper MAPPER = new ObjectMapper();

    private Json() {}

    public static JsonNode parse(String text) {
        try {
            return MAPPER.readTree(text);
        } catch (JsonProcessingException e) {
            throw new IllegalArgumentException(e);
        }
    }

    public static ObjectNode newObject() {
        return JsonNodeFactory.instance.objectNode();
    }

    public static ObjectNode resource(String apiVersion, String kind) {
        return newObject().put("apiVersion", apiVersion).put("kind", kind);
    }

    /** The object in a field, which is added if it is missing. */
    public static ObjectNode object(ObjectNode parent, String field) {
        if (parent.hasNonNull(field) && !parent.get(field).isObject()) {
            throw new InvalidJobException(field + " must be an object");
        }
        return parent.withObjectProperty(field);
    }

    /** The list in a field, which is added if it is missing. */
    public static ArrayNode list(ObjectNode parent, String field) {
        if (parent.hasNonNull(field) && !parent.get(field).isArray()) {
            throw new InvalidJobException(field + " must be a list");
        }
        return parent.withArrayProperty(field);
    }

    public static void putDefault(ObjectNode parent, String field, String value) {
        if (!parent.hasNonNull(field)) {
            parent.put(field, value);
        }
    }

    /** The last entry of a list that has this name. */
    public static Optional<JsonNode> named(JsonNode list, String name) {
        return list.valueStream()
                .filter(entry -> entry.path("name").asText().equals(name))
                .reduce((earlier, later) -> later);
    }
}
