package io.commjob.collectives.algorithm.unrooted;

import io.commjob.collectives.algorithm.Algorithm;
import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.Dissemination;
import io.commjob.collectives.algorithm.Kind;
import io.commjob.collectives.algorithm.Placement;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.algorithm.Slicing;
import io.commjob.collectives.algorithm.Steps;

/**
 * All-to-all by pairwise exchange. In round r, two ranks whose numbers add up to r (modulo the number of ranks) swap
 * blocks. Both directions of a swap are in the same slice, which an in-place call needs. A slice moves one piece for a
 * batch of rounds.
 *
 * <p>An alltoallv starts with {@link SizeExchange} and then a barrier, so no rank succeeds if any two disagree.
 *
 * <p>Cost: each block is sent once, with no copy unless in place; every pod talks to every other.
 */
public record PairwiseAlltoall(long wantedPiece) implements Algorithm {
    /** Small pieces let one slice serve more rounds, but below this the cost per message dominates. */
    private static final long MIN_EFFICIENT_BYTES = 64 << 10;

    private static final int MAX_SENDS_PER_SLICE = 1024;

    @Override
    public long slices(Collective call) {
        long piece = piece(call);
        int batches = Math.ceilDiv(call.placement().ranks(), batch(call, piece));
        return sizeSlices(call) + Slicing.count(largestBlock(call), piece) * batches;
    }

    @Override
    public void plan(Collective call, long slice, Schedule schedule) {
        long index = slice - sizeSlices(call);
        if (index < 0) {
            SizeExchange.plan(call, (int) slice, schedule);
            return;
        }
        Placement placement = call.placement();
        int ranks = placement.ranks();
        long piece = piece(call);
        int batch = batch(call, piece);
        int batches = Math.ceilDiv(ranks, batch);
        long offset = index / batches * piece;
        int first = (int) (index % batches) * batch;
        int end = Math.min(first + batch, ranks);

        // Transfers start first, so that they overlap the copies inside the pod.
        for (int member = 0; member < Steps.members(call); member++) {
            for (int round = first; round < end; round++) {
                int partner = Math.floorMod(round - placement.rank(call.pod(), member), ranks);
                if (placement.podOf(partner) != call.pod()) {
                    swapRemotely(
                            call, schedule, member, partner, (round - first) * placement.maxMembers(), offset, piece);
                }
            }
        }
        if (index == 0 && call.kind() == Kind.ALLTOALLV) {
            Dissemination.barrier(call, schedule);
        }
        for (int member = 0; member < Steps.members(call); member++) {
            int rank = placement.rank(call.pod(), member);
            for (int round = first; round < end; round++) {
                int partner = Math.floorMod(round - rank, ranks);
                if (partner == rank) {
                    copy(call, schedule, rank, rank, offset, piece);
                } else if (partner > rank && placement.podOf(partner) == call.pod()) {
                    swapLocally(call, schedule, rank, partner, offset, piece);
                }
            }
        }
    }

    /** A message's tag is the round's first tag plus its sender's member index. */
    private static void swapRemotely(
            Collective call, Schedule schedule, int member, int partner, int firstTag, long offset, long piece) {
        int pod = call.placement().podOf(partner);
        long sent = Slicing.length(call.inputBytes(member, partner), offset, piece);
        long expected = Slicing.length(call.outputBytes(member, partner), offset, piece);
        long source = sent > 0 ? stableInput(call, schedule, member, partner, offset, sent) : Steps.NONE;
        if (expected > 0) {
            long target = Steps.output(call, schedule, member, partner, offset, expected);
            schedule.receive(pod, firstTag + call.placement().memberOf(partner), target, expected);
        }
        if (sent > 0) {
            schedule.send(pod, firstTag + member, source, sent);
        }
    }

    private static void swapLocally(
            Collective call, Schedule schedule, int rank, int partner, long offset, long piece) {
        int member = call.placement().memberOf(rank);
        long bytes = Slicing.length(call.inputBytes(member, partner), offset, piece);
        long source = bytes > 0 ? stableInput(call, schedule, member, partner, offset, bytes) : Steps.NONE;
        copy(call, schedule, partner, rank, offset, piece);
        if (bytes > 0) {
            long target = Steps.output(call, schedule, call.placement().memberOf(partner), rank, offset, bytes);
            schedule.copy(target, source, bytes);
        }
    }

    private static void copy(Collective call, Schedule schedule, int from, int to, long offset, long piece) {
        int sender = call.placement().memberOf(from);
        long bytes = Slicing.length(call.inputBytes(sender, to), offset, piece);
        if (bytes > 0) {
            long source = Steps.input(call, schedule, sender, to, offset, bytes);
            schedule.copy(
                    Steps.output(call, schedule, call.placement().memberOf(to), from, offset, bytes), source, bytes);
        }
    }

    /** Declares a piece of input. In place, it returns a copy, since the swap will overwrite the input. */
    private static long stableInput(Collective call, Schedule schedule, int member, int rank, long offset, long bytes) {
        long input = Steps.input(call, schedule, member, rank, offset, bytes);
        if (!call.inPlace(member)) {
            return input;
        }
        long copy = schedule.scratch(bytes);
        schedule.copy(copy, input, bytes);
        return copy;
    }

    private static long largestBlock(Collective call) {
        if (call.kind() == Kind.ALLTOALL) {
            return call.blockBytes();
        }
        long largest = 0;
        for (int member = 0; member < Steps.members(call); member++) {
            for (int rank = 0; rank < call.placement().ranks(); rank++) {
                largest = Math.max(largest, Math.max(call.inputBytes(member, rank), call.outputBytes(member, rank)));
            }
        }
        return largest;
    }

    private long piece(Collective call) {
        Placement placement = call.placement();
        long piece = Slicing.piece(wantedPiece, Slicing.MAX_SCRATCH_BYTES / placement.maxMembers());
        if (call.kind() == Kind.ALLTOALL) {
            return Math.min(piece, call.blockBytes());
        }
        return Slicing.piece(piece, Math.max(MIN_EFFICIENT_BYTES, Slicing.MAX_PIECE_BYTES / placement.ranks()));
    }

    /** How many rounds a slice has. */
    private static int batch(Collective call, long piece) {
        int members = call.placement().maxMembers();
        long limit = Math.min(Slicing.MAX_PIECE_BYTES, Slicing.MAX_SCRATCH_BYTES / members);
        return Math.clamp(limit / piece, 1, Math.max(1, MAX_SENDS_PER_SLICE / members));
    }

    private static int sizeSlices(Collective call) {
        return call.kind() == Kind.ALLTOALLV ? SizeExchange.slices(call) : 0;
    }
}
