package io.commjob.collectives.algorithm.rooted;

import io.commjob.collectives.algorithm.Algorithm;
import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.Dissemination;
import io.commjob.collectives.algorithm.Kind;
import io.commjob.collectives.algorithm.Placement;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.algorithm.Slicing;
import io.commjob.collectives.algorithm.Steps;

/**
 * Linear gather or scatter: each block goes directly between its rank's buffer and the root's. A slice moves one piece
 * of the blocks of a batch of ranks. In gatherv and scatterv, a first slice checks that both ends of each block gave
 * the same size. The barrier comes after that check, so no rank succeeds if any two disagree.
 *
 * <p>Cost: each block is sent once and never copied; the root talks to every pod; one barrier; and in gatherv and
 * scatterv, one message of sizes between the root and each pod.
 */
public record DirectGatherScatter(long wantedPiece) implements Algorithm {
    /** Small pieces let one slice serve more ranks, but below this the cost per message dominates. */
    private static final long MIN_EFFICIENT_BYTES = 64 << 10;

    private static final int MAX_RANKS_PER_SLICE = 1024;

    @Override
    public long slices(Collective call) {
        long piece = piece(call);
        int batches = Math.ceilDiv(call.placement().ranks(), batch(piece));
        return sizeSlices(call) + Slicing.count(largestBlock(call), piece) * batches;
    }

    @Override
    public void plan(Collective call, long slice, Schedule schedule) {
        long index = slice - sizeSlices(call);
        if (index < 0) {
            compareSizes(call, schedule);
            return;
        }
        Placement placement = call.placement();
        long piece = piece(call);
        int batch = batch(piece);
        int batches = Math.ceilDiv(placement.ranks(), batch);
        long offset = index / batches * piece;
        int first = (int) (index % batches) * batch;
        int end = Math.min(first + batch, placement.ranks());
        boolean atRoot = Steps.relativePod(call) == 0;

        // Transfers start first, so that they overlap the root's own copies.
        for (int rank = first; rank < end; rank++) {
            if ((placement.podOf(rank) == call.pod()) != atRoot) {
                transfer(call, schedule, rank, atRoot, offset, piece);
            }
        }
        if (index == 0) {
            Dissemination.barrier(call, schedule);
        }
        for (int rank = first; rank < end && atRoot; rank++) {
            if (placement.podOf(rank) == call.pod()) {
                long bytes = Slicing.length(blockBytes(call, rank, true), offset, piece);
                long target = declare(call, schedule, rank, gathers(call), offset, bytes);
                schedule.copy(target, declare(call, schedule, rank, !gathers(call), offset, bytes), bytes);
            }
        }
    }

    private static void transfer(
            Collective call, Schedule schedule, int rank, boolean atRoot, long offset, long piece) {
        long bytes = Slicing.length(blockBytes(call, rank, atRoot), offset, piece);
        if (bytes == 0) {
            return;
        }
        int peer = call.placement().podOf(atRoot ? rank : call.root());
        long data = declare(call, schedule, rank, atRoot, offset, bytes);
        if (atRoot == gathers(call)) {
            schedule.receive(peer, rank, data, bytes);
        } else {
            schedule.send(peer, rank, data, bytes);
        }
    }

    private static void compareSizes(Collective call, Schedule schedule) {
        schedule.fence();
        Placement placement = call.placement();
        int rootPod = placement.podOf(call.root());
        boolean atRoot = call.pod() == rootPod;
        int firstPod = atRoot ? 0 : call.pod();
        int endPod = atRoot ? placement.pods() : call.pod() + 1;
        int firstPosition = placement.ranksBefore(firstPod);
        long sizes = schedule.scratch((long) (placement.ranksBefore(endPod) - firstPosition) * Long.BYTES);
        boolean sends = atRoot != gathers(call);

        for (int pod = firstPod; pod < endPod; pod++) {
            long podSizes = sizes + (long) (placement.ranksBefore(pod) - firstPosition) * Long.BYTES;
            int members = placement.members(pod);
            for (int member = 0; member < members && (sends || pod == rootPod); member++) {
                schedule.putSize(
                        podSizes + (long) member * Long.BYTES,
                        blockBytes(call, placement.rank(pod, member), !gathers(call)));
            }
            if (pod != rootPod && sends) {
                schedule.send(atRoot ? pod : rootPod, 0, podSizes, (long) members * Long.BYTES);
            } else if (pod != rootPod) {
                schedule.receive(atRoot ? pod : rootPod, 0, podSizes, (long) members * Long.BYTES);
            }
        }
        Steps.awaitAll(schedule, 0, schedule.steps());
        for (int position = firstPosition; position < placement.ranksBefore(endPod); position++) {
            int rank = placement.rankInPodOrder(position);
            if (!sends || placement.podOf(rank) == rootPod) {
                schedule.expectSize(
                        sizes + (long) (position - firstPosition) * Long.BYTES,
                        blockBytes(call, rank, gathers(call)),
                        gathers(call) ? rank : call.root(),
                        gathers(call) ? call.root() : rank);
            }
        }
    }

    /** Declares a piece of a rank's block, in the root's buffer or in the rank's own. */
    private static long declare(Collective call, Schedule schedule, int rank, boolean ofRoot, long offset, long bytes) {
        int member = call.placement().memberOf(ofRoot ? call.root() : rank);
        return ofRoot == gathers(call)
                ? Steps.output(call, schedule, member, rank, offset, bytes)
                : Steps.input(call, schedule, member, rank, offset, bytes);
    }

    /** The size of a rank's block, as the root or the rank itself gave it. */
    private static long blockBytes(Collective call, int rank, boolean ofRoot) {
        int member = call.placement().memberOf(ofRoot ? call.root() : rank);
        return ofRoot == gathers(call) ? call.outputBytes(member, rank) : call.inputBytes(member, rank);
    }

    private static long largestBlock(Collective call) {
        if (sizeSlices(call) == 0) {
            return call.blockBytes();
        }
        boolean atRoot = Steps.relativePod(call) == 0;
        int blocks = atRoot ? call.placement().ranks() : Steps.members(call);
        long largest = 0;
        for (int block = 0; block < blocks; block++) {
            largest = Math.max(
                    largest, blockBytes(call, atRoot ? block : call.placement().rank(call.pod(), block), atRoot));
        }
        return largest;
    }

    private long piece(Collective call) {
        if (sizeSlices(call) == 0) {
            return Math.min(wantedPiece, call.blockBytes());
        }
        return Math.min(wantedPiece, Math.max(MIN_EFFICIENT_BYTES, Slicing.pieceOfEveryRank(call, wantedPiece)));
    }

    private static int batch(long piece) {
        return (int) Math.min(MAX_RANKS_PER_SLICE, Slicing.MAX_MEMBER_BYTES / piece - 1);
    }

    private static boolean gathers(Collective call) {
        return call.kind() == Kind.GATHER || call.kind() == Kind.GATHERV;
    }

    private static int sizeSlices(Collective call) {
        return call.kind() == Kind.GATHERV || call.kind() == Kind.SCATTERV ? 1 : 0;
    }
}
