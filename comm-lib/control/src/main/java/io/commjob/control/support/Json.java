package io.commjob.control.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonDeserializer;
import com.google.gson.Strictness;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.reflect.RecordComponent;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Records as JSON. Unknown fields are skipped, so that a newer release can add some. Missing ones are refused. */
public final class Json {
    /** Marks an optional field. JSpecify's annotation cannot do that, as its jar is not shipped. */
    @Retention(RetentionPolicy.RUNTIME)
    public @interface MayBeAbsent {}

    /** Names the constant of an enum that stands in for values which a newer release has added. */
    @Retention(RetentionPolicy.RUNTIME)
    public @interface UnknownAs {
        String value();
    }

    private static final Gson GSON = new GsonBuilder()
            .setStrictness(Strictness.STRICT)
            .disableHtmlEscaping()
            .registerTypeHierarchyAdapter(
                    Enum.class, (JsonDeserializer<?>) (json, type, _) -> constant((Class<?>) type, json.getAsString()))
            .create();

    private static final ClassValue<RecordComponent[]> COMPONENTS = new ClassValue<>() {
        @Override
        protected RecordComponent[] computeValue(Class<?> type) {
            return type.getRecordComponents();
        }
    };

    private Json() {}

    public static byte[] write(Record value) {
        return GSON.toJson(value).getBytes(UTF_8);
    }

    /** Reads a record, or throws {@link ControlException} whatever is wrong with the bytes. */
    public static <T> T read(byte[] json, Class<T> type) {
        try {
            T value = GSON.fromJson(new String(json, UTF_8), type);
            requireComplete(value, "the content");
            return value;
        } catch (RuntimeException | ReflectiveOperationException e) {
            String why = String.valueOf(e.getMessage()).lines().findFirst().orElse("");
            throw new ControlException("not a valid " + type.getSimpleName() + ": " + Text.clip(why, 200), e);
        }
    }

    private static Object constant(Class<?> type, String name) {
        for (Object constant : type.getEnumConstants()) {
            if (constant.toString().equals(name)) {
                return constant;
            }
        }
        return constant(type, type.getAnnotation(UnknownAs.class).value());
    }

    private static void requireComplete(@Nullable Object value, String name) throws ReflectiveOperationException {
        if (value == null) {
            throw new ControlException(name + " is missing");
        } else if (value instanceof List<?> list) {
            for (Object element : list) {
                requireComplete(element, name);
            }
        } else if (value instanceof Record) {
            for (RecordComponent component : COMPONENTS.get(value.getClass())) {
                if (component.getType().isPrimitive()) {
                    continue;
                }
                Object field = component.getAccessor().invoke(value);
                if (field != null || !component.isAnnotationPresent(MayBeAbsent.class)) {
                    requireComplete(field, component.getName());
                }
            }
        }
    }
}
