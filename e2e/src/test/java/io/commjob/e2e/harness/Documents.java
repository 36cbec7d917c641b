package io.commjob.e2e.harness;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;

/** Reads JSON and YAML into trees. A tree's {@code toString()} is JSON, which kubectl and commjob accept. */
public final class Documents {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final ObjectMapper YAML = new YAMLMapper();

    private Documents() {}

    public static JsonNode json(String text) {
        return read(JSON, text);
    }

    public static JsonNode yaml(String text) {
        return read(YAML, text);
    }

    private static JsonNode read(ObjectMapper mapper, String text) {
        try {
            return mapper.readTree(text);
        } catch (JsonProcessingException e) {
            throw new AssertionError("Cannot parse: " + text, e);
        }
    }
}
