package io.commjob.cli.manifest;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.databind.JsonNode;
import io.commjob.cli.common.UserError;
import io.fabric8.kubernetes.api.model.FieldsV1;
import io.fabric8.kubernetes.api.model.IntOrString;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.PodTemplateSpec;
import io.fabric8.kubernetes.api.model.Quantity;
import java.lang.reflect.Field;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Checks the parts of a CommJob that are Kubernetes's own types, as the API server would when it made the pods. */
public final class KubernetesFields {
    private static final Set<Type> FREE_FORM = Set.of(Quantity.class, IntOrString.class, FieldsV1.class);

    private KubernetesFields() {}

    public static void check(JsonNode job) {
        check(job.path("metadata"), ObjectMeta.class, "metadata");
        JsonNode roles = job.at("/spec/roles");
        for (int role = 0; role < roles.size(); role++) {
            check(roles.path(role).path("template"), PodTemplateSpec.class, "spec.roles[" + role + "].template");
        }
    }

    private static void check(JsonNode value, Type type, String path) {
        if (value.isNull() || value.isMissingNode() || FREE_FORM.contains(type)) {
            return;
        }
        if (type == String.class) {
            require(value.isTextual(), path, "a string; put it in quotes");
        } else if (type == Boolean.class) {
            require(value.isBoolean(), path, "true or false");
        } else if (type == Integer.class || type == Long.class) {
            require(
                    value.isIntegralNumber() && (type == Long.class || value.canConvertToInt()),
                    path,
                    "a whole number within range");
        } else if (type instanceof ParameterizedType list && list.getRawType() == List.class) {
            require(value.isArray(), path, "a list");
            for (int i = 0; i < value.size(); i++) {
                check(value.get(i), list.getActualTypeArguments()[0], path + "[" + i + "]");
            }
        } else {
            require(value.isObject(), path, "an object");
            value.forEachEntry((name, field) -> check(field, typeOf(type, name, path), path + "." + name));
        }
    }

    private static Type typeOf(Type owner, String name, String path) {
        if (owner instanceof ParameterizedType map) {
            return map.getActualTypeArguments()[1];
        }
        return Stream.of(((Class<?>) owner).getDeclaredFields())
                .filter(field -> field.isAnnotationPresent(JsonProperty.class)
                        && field.getAnnotation(JsonProperty.class).value().equals(name))
                .map(Field::getGenericType)
                .findFirst()
                .orElseThrow(() -> new UserError("unknown field " + path + "." + name));
    }

    private static void require(boolean holds, String path, String what) {
        if (!holds) {
            throw new UserError(path + " must be " + what);
        }
    }
}
