package io.commjob.collectives.algorithm.unrooted;

import io.commjob.collectives.algorithm.Algorithm;
import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.Placement;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.algorithm.Slicing;
import io.commjob.collectives.algorithm.Steps;

/**
 * Bruck's all-to-all, between pods. A parcel holds all blocks from one pod's members to another's, and is filed under
 * the distance between the two. In the round of each bit, the parcels whose distance has that bit move so far ahead.
 *
 * <p>Cost: ceil(log2 pods) messages a slice, each with up to half of the parcels.
 */
public record BruckAlltoall(long wantedPiece) implements Algorithm {
    /** With shorter pieces, planning the copies costs more than the messages that this saves. */
    private static final long SHORTEST_WORTHWHILE_PIECE = 256;

    @Override
    public boolean fits(Collective call) {
        return piece(call) >= Math.min(Math.min(wantedPiece, call.blockBytes()), SHORTEST_WORTHWHILE_PIECE);
    }

    @Override
    public long slices(Collective call) {
        return Slicing.count(call.blockBytes(), piece(call));
    }

    @Override
    public void plan(Collective call, long slice, Schedule schedule) {
        long piece = piece(call);
        long offset = slice * piece;
        long bytes = Slicing.length(call.blockBytes(), offset, piece);
        Placement placement = call.placement();
        int pods = placement.pods();
        int members = Steps.members(call);
        long stride = bytes * placement.maxMembers() * placement.maxMembers();
        long parcels = schedule.scratch(pods * stride);
        long outgoing = schedule.scratch(pods / 2 * stride);
        long incoming = schedule.scratch(pods / 2 * stride);

        for (int member = 0; member < members; member++) {
            for (int rank = 0; rank < placement.ranks(); rank++) {
                int pod = placement.podOf(rank);
                long parcel = parcels + Math.floorMod(pod - call.pod(), pods) * stride;
                long block = parcel + (member * placement.members(pod) + placement.memberOf(rank)) * bytes;
                schedule.copy(block, Steps.input(call, schedule, member, rank, offset, bytes), bytes);
            }
        }

        for (int bit = 1; bit < pods; bit *= 2) {
            long sent = 0;
            long expected = 0;
            for (int distance = bit; distance < pods; distance = (distance + 1) | bit) {
                long size = blocksIn(call, distance, distance & (bit - 1)) * bytes;
                schedule.copy(outgoing + sent, parcels + distance * stride, size);
                sent += size;
                expected += blocksIn(call, distance, distance & (2 * bit - 1)) * bytes;
            }
            int receive = schedule.receive(Steps.podAt(call, -bit), 0, incoming, expected);
            schedule.await(schedule.send(Steps.podAt(call, bit), 0, outgoing, sent));
            schedule.await(receive);
            long at = incoming;
            for (int distance = bit; distance < pods; distance = (distance + 1) | bit) {
                long size = blocksIn(call, distance, distance & (2 * bit - 1)) * bytes;
                schedule.copy(parcels + distance * stride, at, size);
                at += size;
            }
        }

        for (int member = 0; member < members; member++) {
            for (int rank = 0; rank < placement.ranks(); rank++) {
                long parcel = parcels + Math.floorMod(call.pod() - placement.podOf(rank), pods) * stride;
                long block = parcel + (placement.memberOf(rank) * members + member) * bytes;
                schedule.copy(Steps.output(call, schedule, member, rank, offset, bytes), block, bytes);
            }
        }
    }

    /** How many blocks are in the parcel that is here, having come {@code travelled} of its {@code distance}. */
    private static int blocksIn(Collective call, int distance, int travelled) {
        Placement placement = call.placement();
        return placement.members(Steps.podAt(call, -travelled))
                * placement.members(Steps.podAt(call, distance - travelled));
    }

    private long piece(Collective call) {
        Placement placement = call.placement();
        long blocks = 2L * placement.pods() * placement.maxMembers() * placement.maxMembers();
        return Slicing.piece(
                wantedPiece, Math.min(Slicing.LARGEST_PIECE / placement.ranks(), Slicing.SCRATCH_BYTES / blocks));
    }
}
