package io.commjob.collectives.algorithm.unrooted;

import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.PiecewiseAlgorithm;
import io.commjob.collectives.algorithm.RingOrder;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.algorithm.Steps;

/**
 * Bruck's allgather. Each pod packs blocks in {@link RingOrder}, starting with its own. In the round of distance d (1,
 * 2, 4 and so on), it sends what it has to the pod d behind, and appends what the pod d ahead sends.
 *
 * <p>Cost: ceil(log2 pods) messages per slice, which carry each other pod's blocks once; a copy to unpack them.
 */
public record BruckAllgather(long wantedPiece) implements PiecewiseAlgorithm {
    @Override
    public void planPiece(Collective call, Schedule schedule, long offset, long piece) {
        int pods = call.placement().pods();
        long packed = schedule.scratch(RingOrder.bytesIn(call, 0, pods, offset, piece));
        int receive = schedule.steps();
        for (int distance = 1; distance < pods; distance *= 2) {
            long start = RingOrder.bytesIn(call, 0, distance, offset, piece);
            long bytes = RingOrder.bytesIn(call, distance, Math.min(2 * distance, pods), offset, piece);
            schedule.receive(Steps.podAt(call, distance), 0, packed + start, bytes);
        }

        long at = packed;
        for (int member = 0; member < Steps.members(call); member++) {
            long bytes = RingOrder.length(call, RingOrder.rankAt(call, member), offset, piece);
            schedule.copy(at, Steps.input(call, schedule, member, 0, offset, bytes), bytes);
            at += bytes;
        }
        for (int distance = 1; distance < pods; distance *= 2) {
            long bytes = RingOrder.bytesIn(call, 0, Math.min(distance, pods - distance), offset, piece);
            schedule.send(Steps.podAt(call, -distance), 0, packed, bytes);
            schedule.await(receive++);
        }

        for (int member = 0; member < Steps.members(call); member++) {
            at = packed;
            for (int position = 0; position < call.placement().ranks(); position++) {
                int rank = RingOrder.rankAt(call, position);
                long bytes = RingOrder.length(call, rank, offset, piece);
                if (bytes > 0) {
                    schedule.copy(Steps.output(call, schedule, member, rank, offset, bytes), at, bytes);
                    at += bytes;
                }
            }
        }
    }
}
