package io.commjob.cli.bench;

import static java.util.stream.Collectors.joining;

import io.commjob.client.DataType;
import io.commjob.client.Op;
import io.commjob.client.Session;
import io.commjob.lifecycle.Units;
import java.io.PrintWriter;
import java.io.Writer;
import java.lang.foreign.Arena;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.Callable;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** {@code commjob bench}: reads the flags, and measures size after size as one rank of a job. */
@Command(
        name = "bench",
        sortOptions = false,
        description = {
            "Time a collective and check every element of its results.",
            "It runs as each rank of a job: commjob run --pods 2 -- commjob bench allreduce"
        })
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class BenchCommand implements Callable<Integer> {
    private static final long LARGEST_DEFAULT_SIZE = 64 << 20;
    private static final long LARGEST_SIZE = 1L << 40;
    private static final Duration LONGEST_WARM_UP = Duration.ofHours(1);

    /** The first size also waits for connections to be made and code to be compiled. */
    private static final int FIRST_WARM_UP_FACTOR = 4;

    @Spec
    CommandSpec spec;

    @Parameters(
            paramLabel = "COLLECTIVE",
            description = "barrier, broadcast, reduce, allreduce, gather, scatter, allgather, reducescatter, alltoall,"
                    + " gatherv, scatterv, allgatherv, reducescatterv, alltoallv, scan or exscan")
    String collective;

    @Option(
            names = "--sizes",
            paramLabel = "LIST",
            description = "Bytes in the largest buffer of a call, such as 8,1Ki,64Mi. Default: 4 to 64Mi, by fours.")
    @Nullable
    String sizes;

    @Option(
            names = "--iterations",
            paramLabel = "N",
            description = "Timed calls at each size. Default: 2000, falling to 7 as the size grows.")
    @Nullable
    Long iterations;

    @Option(
            names = "--warmup",
            paramLabel = "DURATION",
            defaultValue = "100ms",
            description = "Untimed calls before each size, and four times as long before the first. Default: 100ms.")
    String warmUp;

    @Option(
            names = "--type",
            paramLabel = "TYPE",
            defaultValue = "float32",
            description = "int8, uint8, int16, int32, int64, bool, float16, bfloat16, float32 (default) or float64")
    String type;

    @Option(
            names = "--op",
            paramLabel = "OP",
            description = "For reductions: sum (default), product, min, max, avg, and, or, xor")
    @Nullable
    String op;

    @Option(names = "--in-place", description = "Use one buffer for input and output.")
    boolean inPlace;

    @Option(
            names = "--buffers",
            paramLabel = "KIND",
            defaultValue = "arena",
            description = "arena (default), or ordinary memory that streams through the arena")
    String buffers;

    @Option(names = "--json", description = "Print one JSON object for each size.")
    boolean json;

    @Override
    public Integer call() {
        Settings settings = settings();
        List<Long> byteCounts = sizes(settings);
        Duration warmUpTime = Units.duration(warmUp)
                .filter(time -> time.compareTo(LONGEST_WARM_UP) <= 0)
                .orElseThrow(() -> mistake("--warmup takes a duration from 1ms to 1h, not '" + warmUp + "'"));
        try (Session session = Session.open()) {
            long wrong = measure(session, settings, byteCounts, warmUpTime);
            // The job ends with the first rank that fails, so none may leave before rank 0 has printed.
            session.world().barrier();
            return wrong == 0 ? 0 : failure(wrong + " elements were wrong");
        } catch (OutOfMemoryError e) {
            return failure("there is not enough memory for ordinary buffers of these sizes");
        }
    }

    private long measure(Session session, Settings settings, List<Long> byteCounts, Duration warmUpTime) {
        PrintWriter out = session.rank() == 0 ? spec.commandLine().getOut() : new PrintWriter(Writer.nullWriter());
        Report report = new Report(settings, session.size());
        Values values = new Values(settings.type(), settings.op(), session.size());
        if (!json) {
            out.println(report.heading());
        }
        long wrong = 0;
        int factor = FIRST_WARM_UP_FACTOR;
        for (long bytes : byteCounts) {
            try (Arena ordinary = Arena.ofShared();
                    Measurement measurement = new Measurement(session, settings, values, bytes, ordinary)) {
                Result result = measurement.run(warmUpTime.multipliedBy(factor));
                out.println(json ? report.json(result) : report.row(result));
                out.flush();
                wrong += result.wrong();
                factor = 1;
            }
        }
        return wrong;
    }

    private Settings settings() {
        Collective call = choose("COLLECTIVE", collective, Collective.values());
        DataType element = choose("--type", type, DataType.values());
        Op operator = op == null ? Op.SUM : choose("--op", op, Op.values());
        if (op != null && !call.reduces()) {
            throw mistake("--op is for reductions, and " + call + " is none");
        }
        if (call.reduces() && !applies(operator, element)) {
            throw mistake("--op " + operator + " does not apply to --type " + element);
        }
        if (iterations != null && iterations < 1) {
            throw mistake("--iterations must be at least 1, not " + iterations);
        }
        return new Settings(
                call,
                element,
                operator,
                inPlace,
                choose("--buffers", buffers, Settings.Memory.values()),
                iterations == null ? OptionalLong.empty() : OptionalLong.of(iterations));
    }

    private List<Long> sizes(Settings settings) {
        int elementBytes = settings.type().bytes();
        List<Long> chosen = sizes == null
                ? LongStream.iterate(4, size -> size <= LARGEST_DEFAULT_SIZE, size -> size * 4)
                        .map(size -> Math.max(size, elementBytes))
                        .boxed()
                        .toList()
                : Arrays.stream(sizes.split(",", -1))
                        .map(text -> size(text.strip(), settings.type()))
                        .toList();
        return settings.collective() == Collective.BARRIER ? List.of(0L) : chosen;
    }

    private long size(String text, DataType element) {
        long bytes = Units.quantity(text)
                .filter(number -> number.stripTrailingZeros().scale() <= 0)
                .filter(number -> number.compareTo(BigDecimal.valueOf(LARGEST_SIZE)) <= 0)
                .orElseThrow(() -> mistake("--sizes takes bytes up to 1Ti, such as 8,1Ki,64Mi, not '" + text + "'"))
                .longValue();
        if (bytes % element.bytes() != 0) {
            throw mistake("--sizes: " + bytes + " bytes are not a whole number of " + element + " elements");
        }
        return bytes;
    }

    private static boolean applies(Op operator, DataType element) {
        return switch (operator) {
            case SUM, PRODUCT -> element != DataType.BOOL;
            case MIN, MAX -> true;
            case AVG -> Values.isFloat(element);
            case AND, OR, XOR -> !Values.isFloat(element);
        };
    }

    private <T> T choose(String flag, String text, T[] choices) {
        return Arrays.stream(choices)
                .filter(choice -> choice.toString().equalsIgnoreCase(text))
                .findFirst()
                .orElseThrow(() -> mistake(flag + " must be one of "
                        + Arrays.stream(choices).map(Object::toString).collect(joining(", ")) + ", not '" + text
                        + "'"));
    }

    private ParameterException mistake(String sentence) {
        return new ParameterException(spec.commandLine(), sentence);
    }

    private int failure(String sentence) {
        spec.commandLine().getErr().println("commjob: " + sentence);
        return 1;
    }
}
