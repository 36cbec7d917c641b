package io.commjob.cli.bench;

import io.commjob.client.DataType;
import io.commjob.client.Op;
import io.commjob.client.Session;
import java.io.PrintWriter;
import java.lang.foreign.Arena;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code commjob bench}: reads the flags, and measures size after size as one rank of a job. */
@Command(
        name = "bench",
        sortOptions = false,
        subcommands = TransferCommand.class,
        synopsisSubcommandLabel = "",
        description = {
            "Time a collective and check every element of its results.",
            "It runs as each rank of a job: commjob run --pods 2 -- commjob bench allreduce"
        })
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class BenchCommand implements Callable<Integer> {
    private static final long MAX_DEFAULT_BYTES = 64 << 20;

    @Parameters(
            paramLabel = "COLLECTIVE",
            arity = "0..1",
            description = "barrier, broadcast, reduce, allreduce, gather, scatter, allgather, reducescatter, alltoall,"
                    + " gatherv, scatterv, allgatherv, reducescatterv, alltoallv, scan or exscan")
    private @Nullable String collective;

    @Option(
            names = "--sizes",
            paramLabel = "LIST",
            description =
                    "Bytes in the largest buffer of a call, such as 8,1Ki,64Mi. Default: 4 to 64Mi, in steps of 4x.")
    private @Nullable String sizes;

    @Option(
            names = "--type",
            paramLabel = "TYPE",
            defaultValue = "float32",
            description = "int8, uint8, int16, int32, int64, bool, float16, bfloat16, float32 (default) or float64")
    private String type;

    @Option(
            names = "--op",
            paramLabel = "OP",
            description = "For reductions: sum (default), product, min, max, avg, and, or, xor")
    private @Nullable String op;

    @Option(names = "--in-place", description = "Use one buffer for input and output.")
    private boolean inPlace;

    @Option(
            names = "--gap",
            paramLabel = "DURATION",
            description =
                    "Compute for this long before each call, as a real program does, such as 5ms. It is not timed.")
    private @Nullable String gap;

    @Mixin
    private CommonFlags common;

    @Override
    public Integer call() {
        CollectiveSettings settings = settings();
        List<Long> byteCounts = sizes(settings);
        return common.runAsRank((session, out) -> measure(session, settings, byteCounts, out));
    }

    private long measure(Session session, CollectiveSettings settings, List<Long> byteCounts, PrintWriter out) {
        if (!common.json) {
            out.println(CollectiveResult.heading(settings, session.size()));
        }
        long wrong = 0;
        for (int i = 0; i < byteCounts.size(); i++) {
            try (Arena ordinary = Arena.ofShared()) {
                CollectiveResult result =
                        new CollectiveMeasurement(session, settings, byteCounts.get(i), ordinary).run(common.warmUp(i));
                out.println(common.json ? result.json() : result.row());
                out.flush();
                wrong += result.wrong();
            }
        }
        return wrong;
    }

    private CollectiveSettings settings() {
        if (collective == null) {
            throw common.usageError("name what to time: a collective, such as allreduce, or transfer");
        }
        Collective call = common.choose("COLLECTIVE", collective, Collective.values());
        DataType element = common.choose("--type", type, DataType.values());
        Op operator = op == null ? Op.SUM : common.choose("--op", op, Op.values());
        if (op != null && !call.reduces()) {
            throw common.usageError("--op is for reductions, and " + call + " is not one");
        }
        if (call.reduces() && !applies(operator, element)) {
            throw common.usageError("--op " + operator + " does not apply to --type " + element);
        }
        return new CollectiveSettings(
                call,
                element,
                operator,
                inPlace,
                common.memory(),
                common.iterations(),
                gap == null ? Duration.ZERO : common.duration("--gap", gap));
    }

    private List<Long> sizes(CollectiveSettings settings) {
        DataType element = settings.type();
        List<Long> chosen = sizes == null
                ? LongStream.iterate(4, size -> size <= MAX_DEFAULT_BYTES, size -> size * 4)
                        .map(size -> Math.max(size, element.bytes()))
                        .boxed()
                        .toList()
                : common.sizes(sizes);
        for (long bytes : chosen) {
            if (bytes % element.bytes() != 0) {
                throw common.usageError(
                        "--sizes: " + bytes + " bytes are not a whole number of " + element + " elements");
            }
        }
        return settings.collective() == Collective.BARRIER ? List.of(0L) : chosen;
    }

    private static boolean applies(Op operator, DataType element) {
        return switch (operator) {
            case SUM, PRODUCT -> element != DataType.BOOL;
            case MIN, MAX -> true;
            case AVG -> ReferenceData.isFloat(element);
            case AND, OR, XOR -> !ReferenceData.isFloat(element);
        };
    }
}
