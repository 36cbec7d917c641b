package io.commjob.collectives.algorithm.unrooted;

import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.PiecewiseAlgorithm;
import io.commjob.collectives.algorithm.Placement;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.algorithm.Slicing;
import io.commjob.collectives.algorithm.Steps;

/**
 * Bruck's all-to-all, between pods. All blocks from one pod's members to another's form a group, indexed by the
 * distance between the two pods. In round k, each pod sends the groups whose index has bit k set to the pod 2^k ahead.
 * After the last round, every group has reached its destination.
 *
 * <p>Cost: ceil(log2 pods) messages per slice, each with up to half of the groups.
 */
public record BruckAlltoall(long wantedPiece) implements PiecewiseAlgorithm {
    /** With shorter pieces, planning the copies costs more than the messages that this saves. */
    private static final long MIN_EFFICIENT_BYTES = 256;

    @Override
    public boolean fits(Collective call) {
        return piece(call) >= Math.min(Math.min(wantedPiece, call.blockBytes()), MIN_EFFICIENT_BYTES);
    }

    @Override
    public void planPiece(Collective call, Schedule schedule, long offset, long bytes) {
        Placement placement = call.placement();
        int pods = placement.pods();
        int members = Steps.members(call);
        long stride = bytes * placement.maxMembers() * placement.maxMembers();
        long groups = schedule.scratch(pods * stride);
        long outgoing = schedule.scratch(pods / 2 * stride);
        long incoming = schedule.scratch(pods / 2 * stride);

        for (int member = 0; member < members; member++) {
            for (int rank = 0; rank < placement.ranks(); rank++) {
                int pod = placement.podOf(rank);
                long group = groups + Math.floorMod(pod - call.pod(), pods) * stride;
                long block = group + (member * placement.members(pod) + placement.memberOf(rank)) * bytes;
                schedule.copy(block, Steps.input(call, schedule, member, rank, offset, bytes), bytes);
            }
        }

        for (int bit = 1; bit < pods; bit *= 2) {
            long sent = 0;
            long expected = 0;
            for (int distance = bit; distance < pods; distance = (distance + 1) | bit) {
                long size = blocksIn(call, distance, distance & (bit - 1)) * bytes;
                schedule.copy(outgoing + sent, groups + distance * stride, size);
                sent += size;
                expected += blocksIn(call, distance, distance & (2 * bit - 1)) * bytes;
            }
            int receive = schedule.receive(Steps.podAt(call, -bit), 0, incoming, expected);
            schedule.await(schedule.send(Steps.podAt(call, bit), 0, outgoing, sent));
            schedule.await(receive);
            long at = incoming;
            for (int distance = bit; distance < pods; distance = (distance + 1) | bit) {
                long size = blocksIn(call, distance, distance & (2 * bit - 1)) * bytes;
                schedule.copy(groups + distance * stride, at, size);
                at += size;
            }
        }

        for (int member = 0; member < members; member++) {
            for (int rank = 0; rank < placement.ranks(); rank++) {
                long group = groups + Math.floorMod(call.pod() - placement.podOf(rank), pods) * stride;
                long block = group + (placement.memberOf(rank) * members + member) * bytes;
                schedule.copy(Steps.output(call, schedule, member, rank, offset, bytes), block, bytes);
            }
        }
    }

    /** How many blocks are in the group with index {@code distance}, which has come {@code travelled} pods so far. */
    private static int blocksIn(Collective call, int distance, int travelled) {
        Placement placement = call.placement();
        return placement.members(Steps.podAt(call, -travelled))
                * placement.members(Steps.podAt(call, distance - travelled));
    }

    @Override
    public long piece(Collective call) {
        Placement placement = call.placement();
        long blocks = 2L * placement.pods() * placement.maxMembers() * placement.maxMembers();
        return Slicing.piece(
                wantedPiece, Math.min(Slicing.MAX_PIECE_BYTES / placement.ranks(), Slicing.MAX_SCRATCH_BYTES / blocks));
    }
}
