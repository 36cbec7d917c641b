package io.commjob.cli.bench;

import static java.util.stream.Collectors.joining;

import io.commjob.cli.common.UserError;
import io.commjob.client.Session;
import io.commjob.lifecycle.plan.Units;
import java.io.PrintWriter;
import java.io.Writer;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.ToLongBiFunction;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The flags that every benchmark takes, and the code that runs one as a rank. */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class CommonFlags {
    static final long MAX_BYTES = 1L << 40;
    private static final Duration MAX_DURATION = Duration.ofHours(1);
    private static final Duration MIN_DEFAULT_WARM_UP = Duration.ofMillis(100);

    /** The first size also waits for connections to be made and code to be compiled. */
    private static final int FIRST_WARM_UP_FACTOR = 4;

    @Spec(Spec.Target.MIXEE)
    CommandSpec spec;

    @Option(
            names = "--iterations",
            paramLabel = "N",
            description = "Timed calls at each size. Default: 2000, and fewer for large or slow calls.")
    private @Nullable Long iterations;

    @Option(
            names = "--warmup",
            paramLabel = "DURATION",
            description =
                    "Untimed calls before each size, and four times as long before the first. Default: until the JVM has compiled its code and the times are steady.")
    private @Nullable String warmUp;

    @Option(
            names = "--buffers",
            paramLabel = "KIND",
            defaultValue = "arena",
            description = "arena (default), or ordinary memory that streams through the arena")
    private String buffers;

    @Option(names = "--json", description = "Print one JSON object for each size.")
    boolean json;

    OptionalLong iterations() {
        if (iterations != null && iterations < 1) {
            throw usageError("--iterations must be at least 1, not " + iterations);
        }
        return iterations == null ? OptionalLong.empty() : OptionalLong.of(iterations);
    }

    BufferKind memory() {
        return choose("--buffers", buffers, BufferKind.values());
    }

    /** The warm-up of the measurement with this index. */
    WarmUp warmUp(int index) {
        Duration time = warmUp == null ? MIN_DEFAULT_WARM_UP : duration("--warmup", warmUp);
        return new WarmUp(time.multipliedBy(index == 0 ? FIRST_WARM_UP_FACTOR : 1), warmUp == null);
    }

    Duration duration(String flag, String text) {
        return Units.duration(text)
                .filter(time -> time.compareTo(MAX_DURATION) <= 0)
                .orElseThrow(() -> usageError(flag + " takes a duration from 1ms to 1h, not '" + text + "'"));
    }

    List<Long> sizes(String list) {
        return Arrays.stream(list.split(",", -1))
                .map(text -> Units.quantity(text.strip())
                        .filter(number -> number.stripTrailingZeros().scale() <= 0)
                        .filter(number -> number.compareTo(BigDecimal.valueOf(MAX_BYTES)) <= 0)
                        .orElseThrow(() ->
                                usageError("--sizes takes bytes up to 1Ti, such as 8,1Ki,64Mi, not '" + text + "'"))
                        .longValue())
                .toList();
    }

    /** Runs a benchmark that returns how many elements were wrong. Only rank 0's output is printed. */
    int runAsRank(ToLongBiFunction<Session, PrintWriter> benchmark) {
        // Validate --warmup before connecting to a sidecar.
        warmUp(0);
        try (Session session = Session.open()) {
            PrintWriter out = session.rank() == 0 ? spec.commandLine().getOut() : new PrintWriter(Writer.nullWriter());
            long wrong = benchmark.applyAsLong(session, out);
            // The job ends with the first rank that fails, so none may leave before rank 0 has printed.
            session.world().barrier();
            if (wrong != 0) {
                throw new UserError(wrong + " elements were wrong");
            }
            return 0;
        } catch (OutOfMemoryError e) {
            throw new UserError("there is not enough memory for ordinary buffers of these sizes", e);
        }
    }

    <T> T choose(String flag, String text, T[] choices) {
        return Arrays.stream(choices)
                .filter(choice -> choice.toString().equalsIgnoreCase(text))
                .findFirst()
                .orElseThrow(() -> usageError(flag + " must be one of "
                        + Arrays.stream(choices).map(Object::toString).collect(joining(", ")) + ", not '" + text
                        + "'"));
    }

    ParameterException usageError(String sentence) {
        return new ParameterException(spec.commandLine(), sentence);
    }
}
