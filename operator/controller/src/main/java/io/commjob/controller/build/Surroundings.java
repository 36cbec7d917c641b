package io.commjob.controller.build;

import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.controller.model.Json;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * What a pod must fit in its namespace.
 *
 * @param configMaps returns the ConfigMap of a name, or a missing node
 */
public record Surroundings(List<JsonNode> limitRanges, Function<String, JsonNode> configMaps) {
    /** The app's own value of a variable, if it is written out or comes from a ConfigMap. */
    Optional<String> variable(JsonNode app, String name) {
        Optional<JsonNode> own = Json.named(app.path("env"), name);
        if (own.isPresent()) {
            JsonNode reference = own.get().at("/valueFrom/configMapKeyRef");
            return own.get().has("value")
                    ? Optional.of(own.get().get("value").asText())
                    : entry(reference, reference.path("key").asText());
        }
        return app.path("envFrom")
                .valueStream()
                .filter(source -> name.startsWith(source.path("prefix").asText()))
                .flatMap(source ->
                        entry(
                                source.path("configMapRef"),
                                name.substring(source.path("prefix").asText().length()))
                                .stream())
                .reduce((earlier, later) -> later);
    }

    private Optional<String> entry(JsonNode reference, String key) {
        return Optional.of(reference.path("name").asText())
                .filter(name -> !name.isEmpty())
                .map(name -> configMaps.apply(name).path("data").path(key).textValue());
    }
}
