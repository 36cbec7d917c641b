package io.commjob.engine.collective;

import io.commjob.channel.Submission;
import io.commjob.collectives.algorithm.Kind;
import io.commjob.engine.base.Refusal;
import io.commjob.engine.base.Signature;
import io.commjob.engine.call.Call;
import io.commjob.engine.call.Operand;
import io.commjob.engine.channel.Descriptor;
import java.util.Arrays;

/** Checks one rank's collective call by itself, and fills in its operands and signature. */
public final class CollectiveArguments {
    private CollectiveArguments() {}

    public static void bind(Call call, Descriptor descriptor) throws Refusal {
        Signature signature = call.signature;
        signature.kindCode = descriptor.kind();
        call.operation = signature.kindCode;
        call.sequence = call.member.collectivesCalled();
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
        int root = kind.hasRoot() ? call.member.communicator.checkRank(descriptor.peer(), "root") : 0;
        signature.detail = root;

        BufferShape input = BufferShape.ofInput(kind, call.member.rank == root);
        BufferShape output = BufferShape.ofOutput(kind, call.member.rank == root);
        if (input != BufferShape.NOTHING) {
            call.bind(call.input, descriptor);
        }
        if (output != BufferShape.NOTHING) {
            call.bind(call.output, descriptor);
        }
        call.resultBytes = call.output.bytes;
        call.canCombine = descriptor.has(Submission.FLAG_CAN_COMBINE) && call.session.mapsOtherArenas();
        if (BufferShape.hasTables(kind)) {
            bindTables(call, descriptor, input, output);
        } else {
            checkEqualBlocks(call, input, output);
        }
        checkOverlap(call, descriptor, input, output);
    }

    private static void checkEqualBlocks(Call call, BufferShape input, BufferShape output) throws Refusal {
        int ranks = call.member.communicator.size();
        int element = call.signature.type().bytes();
        long in = call.input.bytes / element;
        long out = call.output.bytes / element;
        long block = input == BufferShape.ONE_BLOCK ? in : output == BufferShape.ONE_BLOCK ? out : in / ranks;
        if (!hasLength(input, in, block, ranks) || !hasLength(output, out, block, ranks)) {
            String rule = input != output
                    ? "the " + (input == BufferShape.ONE_BLOCK ? "output" : "input") + " must be " + ranks
                            + " times as long as the " + (input == BufferShape.ONE_BLOCK ? "input" : "output")
                    : "input and output must be equally long"
                            + (input == BufferShape.ONE_BLOCK ? "" : " and divide into " + ranks + " blocks");
            throw Refusal.invalid("For " + call.signature.kind().label() + " " + rule + ", but the input has " + in
                    + " elements and the output " + out + ".");
        }
        call.signature.blockBytes = block * element;
        call.input.stride = input == BufferShape.BLOCK_PER_RANK ? block * element : 0;
        call.output.stride = output == BufferShape.BLOCK_PER_RANK ? block * element : 0;
    }

    private static boolean hasLength(BufferShape shape, long count, long block, int ranks) {
        return switch (shape) {
            case NOTHING -> true;
            case ONE_BLOCK -> count == block;
            case BLOCK_PER_RANK -> count % ranks == 0 && count / ranks == block;
        };
    }

    private static void bindTables(Call call, Descriptor descriptor, BufferShape input, BufferShape output)
            throws Refusal {
        int ranks = call.member.communicator.size();
        boolean hasInput = descriptor.has(Submission.FLAG_INPUT_TABLE);
        boolean hasOutput = descriptor.has(Submission.FLAG_OUTPUT_TABLE);
        int outputAt = hasInput ? ranks * BlockTable.BYTES_PER_RANK : 0;
        if (descriptor.payloadBytes != outputAt + (hasOutput ? ranks * BlockTable.BYTES_PER_RANK : 0)
                || (input == BufferShape.BLOCK_PER_RANK && !hasInput)
                || (output == BufferShape.BLOCK_PER_RANK && !hasOutput)) {
            throw Refusal.invalid("At this rank " + call.signature.kind().label()
                    + " needs a count and an offset for each of the " + ranks + " ranks.");
        }
        int element = call.signature.type().bytes();
        if (input == BufferShape.BLOCK_PER_RANK) {
            checkOwnBlock(call, BlockTable.read(descriptor, 0, call.input, ranks, element), output, call.output);
        }
        if (output == BufferShape.BLOCK_PER_RANK) {
            long[] table = BlockTable.read(descriptor, outputAt, call.output, ranks, element);
            call.resultBytes = BlockTable.checkDisjoint(table, ranks);
            checkOwnBlock(call, table, input, call.input);
        }
    }

    private static void checkOwnBlock(Call call, long[] table, BufferShape shape, Operand single) throws Refusal {
        if (shape != BufferShape.ONE_BLOCK) {
            return;
        }
        int element = call.signature.type().bytes();
        if (single.bytes != table[2 * call.member.rank]) {
            throw Refusal.invalid("The " + single.name() + " has " + single.bytes / element
                    + " elements, but this rank's block " + table[2 * call.member.rank] / element + ".");
        }
        if (!call.signature.kind().hasRoot()) {
            BlockTable.hashCounts(table, call.member.communicator.size(), call.signature);
        }
    }

    private static void checkOverlap(Call call, Descriptor descriptor, BufferShape input, BufferShape output)
            throws Refusal {
        Operand in = call.input;
        Operand out = call.output;
        long distance = in.address - out.address;
        boolean shared = !in.isStreamed() && !out.isStreamed() && distance < out.bytes && -distance < in.bytes;
        if (in.bytes == 0 || out.bytes == 0 || !(shared || descriptor.has(Submission.FLAG_OVERLAP))) {
            return;
        }
        int entries = 2 * call.member.communicator.size();
        long inPlace = input == output ? 0 : out.blockOffset(call.member.rank) - in.blockOffset(call.member.rank);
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
}
