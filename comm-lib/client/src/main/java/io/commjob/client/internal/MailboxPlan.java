package io.commjob.client.internal;

import io.commjob.channel.Codes;
import io.commjob.channel.MailboxLayout;
import io.commjob.channel.Submission;

/** Decides whether a collective can be finished in the mailboxes, and says which parts of the inputs make its output. */
final class MailboxPlan {
    enum Action {
        NOTHING,
        COPY_FROM_ROOT,
        COPY_FROM_ALL,
        REDUCE
    }

    private final int rank;
    private final int ranks;
    private final int capacity;

    int kind;
    int element;
    int operator;
    int root;
    long blockBytes;
    Action action = Action.NOTHING;

    /** The offset of this rank's block in an input. */
    long inputOffset;

    MailboxPlan(int rank, int ranks, int capacity) {
        this.rank = rank;
        this.ranks = ranks;
        this.capacity = capacity;
    }

    /** False for every call that the sidecar would refuse, so that the error comes from there. */
    boolean plan(Call call) {
        kind = call.descriptor.getByte(Submission.KIND_AT);
        element = call.descriptor.getByte(Submission.ELEMENT_AT);
        operator = call.descriptor.getByte(Submission.OPERATOR_AT);
        root = call.descriptor.getInt(Submission.PEER_AT);
        int atRoot = rank == root ? 1 : 0;
        return root >= 0
                && root < ranks
                && switch (kind) {
                    case Codes.KIND_BARRIER -> fits(call, Action.NOTHING, 0, 0, 0);
                    case Codes.KIND_BROADCAST -> fits(call, Action.COPY_FROM_ROOT, 1, atRoot, 1 - atRoot);
                    case Codes.KIND_SCATTER -> fits(call, Action.COPY_FROM_ROOT, ranks, atRoot * ranks, 1);
                    case Codes.KIND_GATHER -> fits(call, Action.COPY_FROM_ALL, 1, 1, atRoot * ranks);
                    case Codes.KIND_ALLGATHER -> fits(call, Action.COPY_FROM_ALL, 1, 1, ranks);
                    case Codes.KIND_ALLTOALL -> fits(call, Action.COPY_FROM_ALL, ranks, ranks, ranks);
                    case Codes.KIND_REDUCE -> fits(call, Action.REDUCE, 1, 1, atRoot);
                    case Codes.KIND_ALLREDUCE -> fits(call, Action.REDUCE, 1, 1, 1);
                    case Codes.KIND_REDUCESCATTER -> fits(call, Action.REDUCE, ranks, ranks, 1);
                    default -> false;
                };
    }

    long signature() {
        return kind
                | (long) element << MailboxLayout.ELEMENT_SHIFT
                | (long) operator << MailboxLayout.OPERATOR_SHIFT
                | (long) root << MailboxLayout.ROOT_SHIFT
                | blockBytes << MailboxLayout.BLOCK_BYTES_SHIFT;
    }

    /** Takes how many blocks there are in the longest input at any rank, and in this rank's input and output. */
    private boolean fits(Call call, Action wanted, int longest, int inputBlocks, int outputBlocks) {
        long inputBytes = call.input.memory.byteSize();
        long outputBytes = call.output.memory.byteSize();
        blockBytes = inputBlocks == 1 ? inputBytes : outputBlocks == 1 ? outputBytes : inputBytes / ranks;
        inputOffset = ownOffset(longest);
        action = outputBytes == 0 ? Action.NOTHING : wanted;
        boolean inPlace =
                call.descriptor.getLong(Submission.VALUE_AT) == ownOffset(outputBlocks) - ownOffset(inputBlocks);
        return longest * blockBytes <= Math.min(capacity, sizeLimit(call, wanted))
                && blockBytes % MailboxReducer.width(element) == 0
                && inputBytes == inputBlocks * blockBytes
                && outputBytes == outputBlocks * blockBytes
                && (inPlace || (call.flags & Submission.FLAG_OVERLAP) == 0)
                && (wanted != Action.REDUCE || MailboxReducer.supports(element, operator));
    }

    private long ownOffset(int blocks) {
        return blocks > 1 ? rank * blockBytes : 0;
    }

    private int sizeLimit(Call call, Action wanted) {
        if (wanted == Action.REDUCE && !MailboxReducer.isVectorized(element)) {
            return MailboxLayout.MAX_SCALAR_BYTES;
        }
        return call.input.isInArena() || call.output.isInArena() ? MailboxLayout.MAX_ARENA_BYTES : capacity;
    }
}
