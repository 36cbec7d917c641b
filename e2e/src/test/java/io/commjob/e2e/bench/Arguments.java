package io.commjob.e2e.bench;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** Builds command lines. */
final class Arguments {
    private Arguments() {}

    /** A list stands for its elements. */
    static List<String> of(Object... parts) {
        return Arrays.stream(parts)
                .flatMap(part -> part instanceof List<?> list ? list.stream() : Stream.of(part))
                .map(Object::toString)
                .toList();
    }
}
