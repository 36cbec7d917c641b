package io.commjob.lifecycle.plan;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonMappingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.CoercionAction;
import com.fasterxml.jackson.databind.cfg.CoercionInputShape;
import com.fasterxml.jackson.databind.exc.MismatchedInputException;
import com.fasterxml.jackson.databind.exc.UnrecognizedPropertyException;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.commjob.crds.CommJob;
import io.commjob.crds.CommJobSpec;
import java.util.Collection;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a job's JSON into a plan. Each error names the field. */
public final class JobReader {
    private static final Set<String> TOP_LEVEL = Set.of("apiVersion", "kind", "metadata", "spec", "status");

    private static final ObjectMapper STRICT = JsonMapper.builder()
            .disable(MapperFeature.ALLOW_COERCION_OF_SCALARS)
            .disable(DeserializationFeature.ACCEPT_FLOAT_AS_INT)
            .enable(DeserializationFeature.FAIL_ON_NUMBERS_FOR_ENUMS)
            .withCoercionConfig(
                    String.class,
                    strings -> strings.setCoercion(CoercionInputShape.Integer, CoercionAction.Fail)
                            .setCoercion(CoercionInputShape.Float, CoercionAction.Fail)
                            .setCoercion(CoercionInputShape.Boolean, CoercionAction.Fail))
            .build();
    private static final ObjectMapper TOLERANT =
            STRICT.copy().disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES);

    private JobReader() {}

    /** Does the slow part of the first read, for a caller that has a core to spare before it has a job. */
    public static void preload() {
        ObjectNode spec = STRICT.createObjectNode();
        spec.putObject("transport");
        spec.putArray("roles").addObject();
        var _ = spec(STRICT, spec);
    }

    /** Reads a whole manifest that no API server has checked. An unknown field is an error. */
    public static JobPlan readManifest(JsonNode document) {
        if (!document.path("kind").asText().equals(CommJob.KIND)
                || !document.path("apiVersion").asText().equals(CommJob.API_VERSION)) {
            throw new InvalidJobException(
                    "the manifest must have apiVersion " + CommJob.API_VERSION + " and kind " + CommJob.KIND);
        }
        document.fieldNames().forEachRemaining(field -> {
            if (!TOP_LEVEL.contains(field)) {
                throw new InvalidJobException("unknown field " + field);
            }
        });
        return Validation.plan(document.at("/metadata/name").asText(), spec(STRICT, document.path("spec")));
    }

    /** Reads a stored job's spec. Unknown fields are ignored, since the CRD is upgraded before the operator. */
    public static JobPlan readStored(String name, JsonNode spec) {
        return Validation.plan(name, spec(TOLERANT, spec));
    }

    private static CommJobSpec spec(ObjectMapper mapper, JsonNode spec) {
        if (!spec.isObject()) {
            throw new InvalidJobException("spec is required, and needs roles");
        }
        try {
            return mapper.treeToValue(spec, CommJobSpec.class);
        } catch (UnrecognizedPropertyException e) {
            throw new InvalidJobException("unknown field " + path(e));
        } catch (MismatchedInputException e) {
            throw new InvalidJobException(path(e) + " must be " + describe(e.getTargetType()));
        } catch (JsonMappingException e) {
            throw new InvalidJobException(path(e) + " has a value that is malformed or out of range");
        } catch (JsonProcessingException e) {
            throw new InvalidJobException("spec cannot be read: " + e.getOriginalMessage());
        }
    }

    private static String path(JsonMappingException e) {
        return e.getPath().stream()
                .map(step -> step.getFieldName() == null ? "[" + step.getIndex() + "]" : "." + step.getFieldName())
                .collect(Collectors.joining("", "spec", ""));
    }

    private static String describe(@Nullable Class<?> type) {
        if (type != null && type.isEnum()) {
            return Stream.of(type.getEnumConstants())
                    .map(value -> STRICT.valueToTree(value).asText())
                    .collect(Collectors.joining(", ", "one of ", ""));
        }
        if (type == Integer.class) {
            return "a whole number";
        }
        if (type == Boolean.class) {
            return "true or false";
        }
        if (type == String.class) {
            return "a string";
        }
        return type != null && Collection.class.isAssignableFrom(type) ? "a list" : "an object";
    }
}
