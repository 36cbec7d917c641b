package io.commjob.engine;

import io.commjob.channel.Limits;
import io.commjob.channel.Submission;

/** Checks a one-sided call against its buffer and its hold, before anything moves. */
final class RegionArguments {
    private RegionArguments() {}

    static void bind(Call call, Descriptor descriptor) throws Refusal {
        Context context = call.member.context;
        call.peer = -1;
        call.tag = -1;
        switch (descriptor.type) {
            case Submission.REVOKE -> call.operation = Operation.REVOKE;
            case Submission.ATTACH -> {
                call.operation = Operation.ATTACH;
                call.peer = (int) (descriptor.value() & ((1 << Regions.RANK_BITS) - 1));
                if (call.peer >= context.size()) {
                    throw new Refusal(Holds.stale(descriptor.value(), context));
                }
            }
            case Submission.FLUSH, Submission.DETACH -> {
                call.operation = Operation.FLUSH;
                call.peer = context.holds.find(call.member, descriptor.value()).owner;
            }
            default -> {
                Hold hold = context.holds.find(call.member, descriptor.value());
                try {
                    bindTransfer(call, descriptor, hold);
                } catch (Refusal refusal) {
                    if (descriptor.has(Submission.FLAG_NO_WAIT) && hold.unreported == null) {
                        hold.unreported = refusal.failure;
                    }
                    throw refusal;
                }
            }
        }
    }

    private static void bindTransfer(Call call, Descriptor descriptor, Hold hold) throws Refusal {
        boolean put = descriptor.type == Submission.PUT;
        call.operation = put ? Operation.PUT : Operation.GET;
        call.peer = hold.owner;
        hold.checkOpen();
        if (descriptor.has(Submission.FLAG_NOTIFY)) {
            call.tag = descriptor.tag();
            if (call.tag < 0) {
                throw Refusal.invalid("A tag cannot be " + call.tag + ".");
            }
        }
        call.signature.typeCode = descriptor.element();
        if (call.signature.typeCode != hold.typeCode) {
            throw Refusal.invalid("The buffer holds " + call.signature.type().label() + ", but the region "
                    + Signature.TYPES[hold.typeCode].label() + ".");
        }
        Operand own = put ? call.input : call.output;
        MessageArguments.bindOperand(call, own, descriptor, put ? Submission.INPUT_AT : Submission.OUTPUT_AT);
        int pieces = descriptor.attachedBytes / Submission.PIECE_BYTES;
        if (pieces > Limits.MAX_PIECES || descriptor.attachedBytes % Submission.PIECE_BYTES != 0) {
            throw Refusal.invalid("A batch has at most " + Limits.MAX_PIECES + " pieces, each of three numbers.");
        }
        long[] table = call.table(0, Pieces.FIELDS * pieces);
        own.table = table;
        call.pieces = 0;
        for (int piece = 0; piece < pieces; piece++) {
            addPiece(call, table, descriptor, piece, own, hold);
        }
    }

    private static void addPiece(Call call, long[] table, Descriptor descriptor, int piece, Operand own, Hold hold)
            throws Refusal {
        int element = call.signature.type().bytes();
        long local = descriptor.attachedLong(Pieces.FIELDS * piece);
        long remote = descriptor.attachedLong(Pieces.FIELDS * piece + 1);
        long count = descriptor.attachedLong(Pieces.FIELDS * piece + 2);
        checkRange(local, count, own.bytes / element, "buffer");
        checkRange(remote, count, hold.bytes / element, "region");
        if (count == 0) {
            return;
        }
        long bytes = count * element;
        Context context = call.member.context;
        if (context.jobRank(hold.owner) == call.member.local.rank && !own.isStreamed()) {
            long distance = own.address - context.regions.held(hold.handle).memory.address + (local - remote) * element;
            if (Math.abs(distance) < bytes) {
                throw Refusal.invalid("The source and the target of piece " + piece + " overlap.");
            }
        }
        Pieces.set(table, call.pieces++, local * element, remote * element, bytes);
        call.resultBytes += bytes;
    }

    private static void checkRange(long offset, long count, long capacity, String what) throws Refusal {
        if (offset < 0 || count < 0 || offset > capacity - count) {
            throw Refusal.invalid(count + " elements at offset " + offset + " lie outside the " + what + " of "
                    + capacity + " elements.");
        }
    }
}
