package io.commjob.engine;

import io.commjob.channel.Submission;
import io.commjob.collectives.algorithm.Kind;
import java.util.Arrays;

/** Checks one rank's collective call by itself, and fills in its operands and signature. */
final class CollectiveArguments {
    private CollectiveArguments() {}

    static void bind(Call call, Descriptor descriptor) throws Refusal {
        Signature signature = call.signature;
        signature.kindCode = descriptor.kind();
        call.operation = signature.kindCode;
        call.sequence = call.member.collectivesMade;
        Kind kind = signature.kind();
        if (kind == Kind.BARRIER) {
            return;
        }
        signature.typeCode = descriptor.element();
        if (kind.reduces()) {
            signature.operatorCode = descriptor.operator();
            if (!signature.operator().appliesTo(signature.type())) {
                throw Refusal.invalid("The reduction " + signature.operator().label() + " makes no sense for "
                        + signature.type().label() + ".");
            }
        }
        int root = kind.hasRoot() ? call.member.context.checkRank(descriptor.peer(), "root") : 0;
        signature.detail = root;

        Shape input = Shape.ofInput(kind, call.member.rank == root);
        Shape output = Shape.ofOutput(kind, call.member.rank == root);
        if (input != Shape.NOTHING) {
            MessageArguments.bindOperand(call, call.input, descriptor, Submission.INPUT_AT);
        }
        if (output != Shape.NOTHING) {
            MessageArguments.bindOperand(call, call.output, descriptor, Submission.OUTPUT_AT);
        }
        call.resultBytes = call.output.bytes;
        if (Shape.hasTables(kind)) {
            bindTables(call, descriptor, input, output);
        } else {
            checkEqualBlocks(call, input, output);
        }
        checkOverlap(call, descriptor, input, output);
    }

    private static void checkEqualBlocks(Call call, Shape input, Shape output) throws Refusal {
        int ranks = call.member.context.size();
        int element = call.signature.type().bytes();
        long in = call.input.bytes / element;
        long out = call.output.bytes / element;
        long block = input == Shape.ONE_BLOCK ? in : output == Shape.ONE_BLOCK ? out : in / ranks;
        if (!holds(input, in, block, ranks) || !holds(output, out, block, ranks)) {
            String rule = input != output
                    ? "the " + (input == Shape.ONE_BLOCK ? "output" : "input") + " must be " + ranks
                            + " times as long as the " + (input == Shape.ONE_BLOCK ? "input" : "output")
                    : "input and output must be equally long"
                            + (input == Shape.ONE_BLOCK ? "" : " and divide into " + ranks + " blocks");
            throw Refusal.invalid("For " + call.signature.kind().label() + " " + rule + ", but the input has " + in
                    + " elements and the output " + out + ".");
        }
        call.signature.blockBytes = block * element;
    }

    private static boolean holds(Shape shape, long count, long block, int ranks) {
        return switch (shape) {
            case NOTHING -> true;
            case ONE_BLOCK -> count == block;
            case BLOCK_PER_RANK -> count % ranks == 0 && count / ranks == block;
        };
    }

    private static void bindTables(Call call, Descriptor descriptor, Shape input, Shape output) throws Refusal {
        int ranks = call.member.context.size();
        boolean hasInput = descriptor.has(Submission.FLAG_INPUT_TABLE);
        boolean hasOutput = descriptor.has(Submission.FLAG_OUTPUT_TABLE);
        int outputAt = hasInput ? ranks * BlockTable.BYTES_PER_RANK : 0;
        if (descriptor.attachedBytes != outputAt + (hasOutput ? ranks * BlockTable.BYTES_PER_RANK : 0)
                || (input == Shape.BLOCK_PER_RANK && !hasInput)
                || (output == Shape.BLOCK_PER_RANK && !hasOutput)) {
            throw Refusal.invalid("At this rank " + call.signature.kind().label()
                    + " needs a count and an offset for each of the " + ranks + " ranks.");
        }
        int element = call.signature.type().bytes();
        if (input == Shape.BLOCK_PER_RANK) {
            long[] table = call.table(0, 2 * ranks);
            BlockTable.read(descriptor, 0, table, ranks, element, call.input.bytes, "input");
            call.input.table = table;
            checkOwnBlock(call, table, output, call.output, "output");
        }
        if (output == Shape.BLOCK_PER_RANK) {
            long[] table = call.table(1, 2 * ranks);
            BlockTable.read(descriptor, outputAt, table, ranks, element, call.output.bytes, "output");
            call.output.table = table;
            call.resultBytes = BlockTable.checkDisjoint(table, ranks);
            checkOwnBlock(call, table, input, call.input, "input");
        }
    }

    private static void checkOwnBlock(Call call, long[] table, Shape shape, Operand single, String side)
            throws Refusal {
        if (shape != Shape.ONE_BLOCK) {
            return;
        }
        int element = call.signature.type().bytes();
        if (single.bytes != table[2 * call.member.rank]) {
            throw Refusal.invalid("The " + side + " has " + single.bytes / element + " elements, but this rank's block "
                    + table[2 * call.member.rank] / element + ".");
        }
        if (!call.signature.kind().hasRoot()) {
            BlockTable.sign(table, call.member.context.size(), call.signature);
        }
    }

    private static void checkOverlap(Call call, Descriptor descriptor, Shape input, Shape output) throws Refusal {
        Operand in = call.input;
        Operand out = call.output;
        long distance = in.address - out.address;
        boolean shared = !in.isStreamed() && !out.isStreamed() && distance < out.bytes && -distance < in.bytes;
        if (in.bytes == 0 || out.bytes == 0 || !(shared || descriptor.has(Submission.FLAG_OVERLAP))) {
            return;
        }
        int entries = 2 * call.member.context.size();
        long inPlace = input == output ? 0 : ownOffset(call, out, output) - ownOffset(call, in, input);
        boolean sameTables =
                in.table == null || out.table == null || Arrays.equals(in.table, 0, entries, out.table, 0, entries);
        if ((shared ? distance : descriptor.value()) != inPlace || !sameTables) {
            throw Refusal.invalid(
                    "The input and the output of " + call.signature.kind().label()
                            + " overlap; to work in place, "
                            + (input == output
                                    ? "they must be the same memory, with the same blocks."
                                    : "the smaller must be exactly this rank's block of the larger."));
        }
        if (in.table != null) {
            BlockTable.checkDisjoint(in.table, entries / 2);
        }
        call.inPlace = true;
    }

    private static long ownOffset(Call call, Operand operand, Shape shape) {
        if (shape != Shape.BLOCK_PER_RANK) {
            return 0;
        }
        int rank = call.member.rank;
        return operand.table != null ? operand.table[2 * rank + 1] : rank * call.signature.blockBytes;
    }
}
