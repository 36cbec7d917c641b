package io.commjob.cli.manifest;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.cli.common.UserError;
import java.math.BigInteger;
import java.util.Collection;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Converts parsed YAML to JSON. It limits the depth and size, since aliases can expand a small file into a huge one. */
final class YamlToJson {
    private static final int MAX_DEPTH = 100;
    private static final int MAX_VALUES = 1_000_000;
    private static final JsonNodeFactory NODES = JsonNodeFactory.instance;

    private final String source;
    private int valuesLeft = MAX_VALUES;

    YamlToJson(String source) {
        this.source = source;
    }

    JsonNode of(@Nullable Object value) {
        return of(value, 0);
    }

    private JsonNode of(@Nullable Object value, int depth) {
        if (--valuesLeft < 0 || depth > MAX_DEPTH) {
            throw new UserError(source + " has aliases that refer to themselves or expand too far");
        }
        return switch (value) {
            case null -> NODES.nullNode();
            case Map<?, ?> map -> {
                ObjectNode object = NODES.objectNode();
                map.forEach((key, field) -> object.set(of(key, depth + 1).asText(), of(field, depth + 1)));
                yield object;
            }
            case Collection<?> list -> {
                ArrayNode array = NODES.arrayNode();
                list.forEach(element -> array.add(of(element, depth + 1)));
                yield array;
            }
            case Boolean truth -> NODES.booleanNode(truth);
            case BigInteger number -> NODES.numberNode(number);
            // kubectl sends 2.0 as 2.
            case Double number when number != number.longValue() -> NODES.numberNode(number);
            case Number number -> NODES.numberNode(number.longValue());
            default -> NODES.textNode(value.toString());
        };
    }
}
