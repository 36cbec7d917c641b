package io.commjob.cli.bench;

import io.commjob.cli.bench.TransferSettings.Direction;
import io.commjob.cli.common.UserError;
import io.commjob.client.Session;
import java.io.PrintWriter;
import java.lang.foreign.Arena;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;

/** {@code commjob bench transfer}: reads the flags, and measures one-sided transfers as one rank of a job. */
@Command(
        name = "transfer",
        sortOptions = false,
        description = {
            "Time one-sided transfers and check what they wrote.",
            "It runs as each rank of a job: commjob run --pods 2 -- commjob bench transfer"
        })
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
public final class TransferCommand implements Callable<Integer> {
    private static final int MAX_BATCH = 2048;
    private static final int MAX_DEPTH = 64;

    @Option(names = "--op", paramLabel = "OP", defaultValue = "put", description = "put (default) or get")
    private String op;

    @Option(
            names = "--scheme",
            paramLabel = "SCHEME",
            defaultValue = "pairwise",
            description = "pairwise (default), one-to-many or many-to-one; rank 0 is the single rank")
    private String scheme;

    @Option(
            names = "--sizes",
            paramLabel = "LIST",
            defaultValue = "4Ki,16Ki,64Ki,256Ki,1Mi,4Mi,16Mi",
            description = "Bytes in a block, such as 8,1Ki,64Mi. Default: 4Ki to 16Mi, in steps of 4x.")
    private String sizes;

    @Option(
            names = "--batches",
            paramLabel = "N",
            split = ",",
            defaultValue = "1",
            description = "Blocks in a transfer, such as 1,16,256. Default: 1.")
    private List<Integer> batches;

    @Option(
            names = "--depth",
            paramLabel = "N",
            defaultValue = "1",
            description = "Transfers in flight from a rank to another. Default: 1.")
    private int depth;

    @Mixin
    private CommonFlags common;

    @Override
    public Integer call() {
        CommandSpec parent = common.spec.parent();
        if (parent != null
                && !parent.commandLine().getParseResult().matchedArgs().isEmpty()) {
            throw common.usageError("the flags of a transfer go after the word transfer");
        }
        TransferSettings settings = new TransferSettings(
                common.choose("--op", op, Direction.values()),
                common.choose("--scheme", scheme, TransferScheme.values()),
                depth,
                common.memory(),
                common.iterations());
        requireWithin("--depth", depth, MAX_DEPTH);
        batches.forEach(batch -> requireWithin("--batches", batch, MAX_BATCH));
        List<Long> blockSizes = common.sizes(sizes);
        if (blockSizes.contains(0L)) {
            throw common.usageError("--sizes: a block has at least 1 byte");
        }
        if (Collections.max(blockSizes) * Collections.max(batches) * depth > CommonFlags.MAX_BYTES) {
            throw common.usageError("--sizes, --batches and --depth together make more than 1Ti in flight");
        }
        return common.runAsRank((session, out) -> measure(session, settings, blockSizes, out));
    }

    private long measure(Session session, TransferSettings settings, List<Long> blockSizes, PrintWriter out) {
        if (session.size() < 2) {
            throw new UserError("a transfer needs at least 2 ranks");
        }
        if (!common.json) {
            out.println(TransferResult.heading(settings, session.size()));
        }
        long wrong = 0;
        int index = 0;
        for (long blockBytes : blockSizes) {
            for (int batch : batches) {
                try (Arena ordinary = Arena.ofShared()) {
                    TransferResult result = new TransferMeasurement(session, settings, blockBytes, batch, ordinary)
                            .run(common.warmUp(index++));
                    out.println(common.json ? result.json() : result.row());
                    out.flush();
                    wrong += result.wrong();
                }
            }
        }
        return wrong;
    }

    private void requireWithin(String flag, int value, int max) {
        if (value < 1 || value > max) {
            throw common.usageError(flag + " must be from 1 to " + max + ", not " + value);
        }
    }
}
