package io.commjob.cli.convert;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.cli.common.UserError;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * An object of the old job, which may be absent. Reading a field removes it, and {@link #reportRest} names all that are
 * left. So nothing is lost in silence, not even a field that its operator adds later.
 */
final class Fields {
    private final ObjectNode node;
    private final String path;
    private final Notes notes;
    private final List<Fields> children = new ArrayList<>();

    Fields(ObjectNode node, String path, Notes notes) {
        this.node = node;
        this.path = path;
        this.notes = notes;
    }

    Notes notes() {
        return notes;
    }

    String path(String name) {
        return path.isEmpty() ? name : path + "." + name;
    }

    boolean has(String name) {
        return node.hasNonNull(name);
    }

    List<String> names() {
        return node.propertyStream().map(Map.Entry::getKey).toList();
    }

    /** The field's value, which stays unread. */
    JsonNode peek(String name) {
        return node.path(name);
    }

    Optional<JsonNode> take(String name) {
        return Optional.ofNullable(node.remove(name)).filter(value -> !value.isNull());
    }

    Fields object(String name) {
        return child(take(name).orElseGet(node::objectNode), path(name));
    }

    List<Fields> objects(String name) {
        JsonNode list = take(name).orElseGet(node::arrayNode);
        require(list.isArray(), path(name), "a list");
        return IntStream.range(0, list.size())
                .mapToObj(index -> child(list.get(index), path(name) + "[" + index + "]"))
                .toList();
    }

    Optional<Integer> count(String name) {
        return take(name).map(value -> {
            require(
                    value.isIntegralNumber() && value.canConvertToInt() && value.asInt() >= 0,
                    path(name),
                    "a whole number from 0");
            return value.asInt();
        });
    }

    Optional<Boolean> flag(String name) {
        return take(name).map(value -> {
            require(value.isBoolean(), path(name), "true or false");
            return value.asBoolean();
        });
    }

    /** An empty string counts as absent, as it does in Go. */
    Optional<String> text(String name) {
        return take(name)
                .map(value -> {
                    require(value.isTextual(), path(name), "a string");
                    return value.asText();
                })
                .filter(text -> !text.isEmpty());
    }

    Optional<String> choice(String name, String... choices) {
        Optional<String> given = text(name);
        given.ifPresent(
                text -> require(List.of(choices).contains(text), path(name), "one of " + String.join(", ", choices)));
        return given;
    }

    /** Reports the field if it says anything. */
    void drop(String name, String reason) {
        take(name)
                .filter(value -> value.isValueNode() || !value.isEmpty())
                .ifPresent(_ -> notes.dropped(path(name), reason));
    }

    /** Reads the field in silence if it has this value, which means what a CommJob does anyway. */
    void dropUnless(String name, String harmless, String reason) {
        if (peek(name).asText().equals(harmless)) {
            ignore(name);
        }
        drop(name, reason);
    }

    void ignore(String... names) {
        node.remove(List.of(names));
    }

    void reportRest() {
        children.forEach(Fields::reportRest);
        names().forEach(name -> drop(name, "a CommJob has no such field"));
    }

    private Fields child(JsonNode value, String at) {
        require(value.isObject(), at, "an object");
        children.add(new Fields((ObjectNode) value, at, notes));
        return children.getLast();
    }

    private static void require(boolean holds, String path, String what) {
        if (!holds) {
            throw new UserError(path + " must be " + what);
        }
    }
}
