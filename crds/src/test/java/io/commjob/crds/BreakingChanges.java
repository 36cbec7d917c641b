package io.commjob.crds;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;

/** The ways in which a CRD refuses, drops or reinterprets what an earlier one accepted. */
final class BreakingChanges {
    private static final List<String> FIXED = List.of("type", "default", "x-kubernetes-list-type");
    private static final List<String> MAY_BE_REMOVED = List.of("pattern", "format");
    private static final List<String> MAY_BE_ADDED =
            List.of("x-kubernetes-preserve-unknown-fields", "x-kubernetes-int-or-string");
    private static final List<String> UPPER_BOUNDS = List.of("maximum", "maxLength", "maxItems", "maxProperties");
    private static final List<String> LOWER_BOUNDS = List.of("minimum", "minLength", "minItems", "minProperties");

    private final List<String> found = new ArrayList<>();

    private BreakingChanges() {}

    static List<String> between(JsonNode earlier, JsonNode later) {
        BreakingChanges changes = new BreakingChanges();
        for (String field : List.of("group", "names", "scope")) {
            changes.require(earlier.at("/spec/" + field).equals(later.at("/spec/" + field)), field, "changed");
        }
        for (JsonNode version : earlier.at("/spec/versions")) {
            String name = version.path("name").asText();
            later.at("/spec/versions")
                    .valueStream()
                    .filter(same -> same.path("name").asText().equals(name)
                            && same.path("served").asBoolean())
                    .findFirst()
                    .ifPresentOrElse(
                            same -> changes.compare(
                                    name, version.at("/schema/openAPIV3Schema"), same.at("/schema/openAPIV3Schema")),
                            () -> changes.found.add(name + " is no longer served"));
        }
        return changes.found;
    }

    private void compare(String path, JsonNode was, JsonNode is) {
        if (is.isMissingNode()) {
            found.add(path + " is gone");
            return;
        }
        FIXED.forEach(key -> require(was.path(key).equals(is.path(key)), path, "changed its " + key));
        MAY_BE_REMOVED.forEach(
                key -> require(!is.has(key) || was.path(key).equals(is.get(key)), path, "has a new " + key));
        MAY_BE_ADDED.forEach(key -> require(is.has(key) || !was.has(key), path, "lost " + key));
        UPPER_BOUNDS.forEach(key -> require(
                is.path(key).asDouble(Double.MAX_VALUE) >= was.path(key).asDouble(Double.MAX_VALUE),
                path,
                "has a lower " + key));
        LOWER_BOUNDS.forEach(key -> require(
                is.path(key).asDouble(-Double.MAX_VALUE) <= was.path(key).asDouble(-Double.MAX_VALUE),
                path,
                "has a higher " + key));
        require(
                !is.has("enum") || (was.has("enum") && values(is, "enum").containsAll(values(was, "enum"))),
                path,
                "allows fewer values");
        require(values(was, "required").containsAll(values(is, "required")), path, "requires more");
        // Whether one CEL rule implies another cannot be told here, so every new rule is reported for review.
        rules(is)
                .forEach(rule -> require(
                        rules(was).contains(rule), path, "has a new rule " + Integer.toHexString(rule.hashCode())));

        was.path("properties")
                .forEachEntry((name, field) ->
                        compare(path + "." + name, field, is.path("properties").path(name)));
        for (String element : List.of("items", "additionalProperties")) {
            if (was.has(element)) {
                compare(path + "[]", was.get(element), is.path(element));
            }
        }
    }

    private void require(boolean holds, String path, String otherwise) {
        if (!holds) {
            found.add(path + " " + otherwise);
        }
    }

    private static List<JsonNode> values(JsonNode schema, String list) {
        return schema.path(list).valueStream().toList();
    }

    private static List<String> rules(JsonNode schema) {
        return schema.path("x-kubernetes-validations").findValuesAsText("rule");
    }
}
