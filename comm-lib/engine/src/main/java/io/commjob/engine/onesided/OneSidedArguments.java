package io.commjob.engine.onesided;

import io.commjob.channel.Limits;
import io.commjob.channel.Submission;
import io.commjob.engine.base.Operation;
import io.commjob.engine.base.Refusal;
import io.commjob.engine.base.Signature;
import io.commjob.engine.call.Call;
import io.commjob.engine.call.Operand;
import io.commjob.engine.channel.Descriptor;

/** Checks a one-sided call against its buffer and its attachment, before anything moves. */
public final class OneSidedArguments {
    private OneSidedArguments() {}

    public static void bind(Call call, Descriptor descriptor, AttachmentTable attachments) throws Refusal {
        call.peer = -1;
        call.tag = -1;
        switch (descriptor.type) {
            case Submission.REVOKE -> call.operation = Operation.REVOKE;
            case Submission.ATTACH -> {
                call.operation = Operation.ATTACH;
                call.peer = (int) (descriptor.value() & ((1 << RegionTable.RANK_BITS) - 1));
                if (call.peer >= call.member.communicator.size()) {
                    throw new Refusal(attachments.unknownHandle(descriptor.value()));
                }
            }
            case Submission.FLUSH, Submission.DETACH -> {
                call.operation = Operation.FLUSH;
                call.peer = attachments.find(call.member, descriptor.value()).owner;
            }
            default -> {
                RegionAttachment attachment = attachments.find(call.member, descriptor.value());
                try {
                    bindTransfer(call, descriptor, attachment);
                } catch (Refusal refusal) {
                    if (descriptor.has(Submission.FLAG_NO_WAIT) && attachment.unreported == null) {
                        attachment.unreported = refusal.failure;
                    }
                    throw refusal;
                }
            }
        }
    }

    private static void bindTransfer(Call call, Descriptor descriptor, RegionAttachment attachment) throws Refusal {
        boolean put = descriptor.type == Submission.PUT;
        call.operation = put ? Operation.PUT : Operation.GET;
        call.peer = attachment.owner;
        attachment.checkOpen();
        if (descriptor.has(Submission.FLAG_NOTIFY)) {
            call.tag = descriptor.tag();
            if (call.tag < 0) {
                throw Refusal.invalid("A tag cannot be " + call.tag + ".");
            }
        }
        call.signature.typeCode = descriptor.element();
        if (call.signature.typeCode != attachment.typeCode) {
            throw Refusal.invalid("The buffer holds " + call.signature.type().label() + ", but the region "
                    + Signature.TYPES[attachment.typeCode].label() + ".");
        }
        Operand own = put ? call.input : call.output;
        call.bind(own, descriptor);
        int pieces = descriptor.payloadBytes / Submission.PIECE_BYTES;
        if (pieces > Limits.MAX_PIECES || descriptor.payloadBytes % Submission.PIECE_BYTES != 0) {
            throw Refusal.invalid("A batch has at most " + Limits.MAX_PIECES + " pieces, each of three numbers.");
        }
        long[] table = own.allocateTable(PieceSlicer.FIELDS * pieces);
        call.pieces = 0;
        for (int piece = 0; piece < pieces; piece++) {
            addPiece(call, table, descriptor, piece, own, attachment);
        }
    }

    private static void addPiece(
            Call call, long[] table, Descriptor descriptor, int piece, Operand own, RegionAttachment attachment)
            throws Refusal {
        int element = call.signature.type().bytes();
        long local = descriptor.payloadLong(PieceSlicer.FIELDS * piece);
        long remote = descriptor.payloadLong(PieceSlicer.FIELDS * piece + 1);
        long count = descriptor.payloadLong(PieceSlicer.FIELDS * piece + 2);
        checkRange(local, count, own.bytes / element, "buffer");
        checkRange(remote, count, attachment.bytes / element, "region");
        if (count == 0) {
            return;
        }
        long bytes = count * element;
        if (attachment.owner == call.member.rank && !own.isStreamed()) {
            long distance = own.address - attachment.localRegion().memory.address + (local - remote) * element;
            if (Math.abs(distance) < bytes) {
                throw Refusal.invalid("The source and the target of piece " + piece + " overlap.");
            }
        }
        PieceSlicer.set(table, call.pieces++, local * element, remote * element, bytes);
        call.resultBytes += bytes;
    }

    private static void checkRange(long offset, long count, long capacity, String what) throws Refusal {
        if (offset < 0 || count < 0 || offset > capacity - count) {
            throw Refusal.invalid(count + " elements at offset " + offset + " lie outside the " + what + " of "
                    + capacity + " elements.");
        }
    }
}
