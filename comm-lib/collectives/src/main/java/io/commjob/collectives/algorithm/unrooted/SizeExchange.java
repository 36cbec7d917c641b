package io.commjob.collectives.algorithm.unrooted;

import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.Placement;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.algorithm.Steps;

/**
 * The first slices of an alltoallv. Every pod sends every other the sizes of the blocks that it has for it, and
 * compares the sizes that it receives with what its members expect. A slice covers a batch of distances between pods.
 *
 * <p>Cost: pods - 1 messages, with eight bytes for each block.
 */
final class SizeExchange {
    private static final int MAX_SIZES_PER_SLICE = 1 << 16;
    private static final int MAX_SENDS_PER_SLICE = 1024;

    private SizeExchange() {}

    static int slices(Collective call) {
        return Math.ceilDiv(call.placement().pods(), batch(call));
    }

    static void plan(Collective call, int slice, Schedule schedule) {
        schedule.fence();
        Placement placement = call.placement();
        int members = Steps.members(call);
        int first = slice * batch(call);
        int end = Math.min(first + batch(call), placement.pods());

        int receive = schedule.steps();
        for (int distance = Math.max(first, 1); distance < end; distance++) {
            int pod = Steps.podAt(call, -distance);
            long bytes = (long) placement.members(pod) * members * Long.BYTES;
            schedule.receive(pod, 0, schedule.scratch(bytes), bytes);
        }
        long ownSizes = Steps.NONE;
        for (int distance = first; distance < end; distance++) {
            int pod = Steps.podAt(call, distance);
            long bytes = (long) members * placement.members(pod) * Long.BYTES;
            long sizes = schedule.scratch(bytes);
            put(call, schedule, sizes, pod);
            if (distance == 0) {
                ownSizes = sizes;
            } else {
                schedule.send(pod, 0, sizes, bytes);
            }
        }
        for (int distance = first; distance < end; distance++) {
            long sizes = ownSizes;
            if (distance > 0) {
                sizes = schedule.step(receive).target;
                schedule.await(receive++);
            }
            expect(call, schedule, sizes, Steps.podAt(call, -distance));
        }
    }

    private static void put(Collective call, Schedule schedule, long sizes, int toPod) {
        Placement placement = call.placement();
        long at = sizes;
        for (int sender = 0; sender < Steps.members(call); sender++) {
            for (int receiver = 0; receiver < placement.members(toPod); receiver++) {
                schedule.putSize(at, call.inputBytes(sender, placement.rank(toPod, receiver)));
                at += Long.BYTES;
            }
        }
    }

    private static void expect(Collective call, Schedule schedule, long sizes, int fromPod) {
        Placement placement = call.placement();
        long at = sizes;
        for (int sender = 0; sender < placement.members(fromPod); sender++) {
            int from = placement.rank(fromPod, sender);
            for (int receiver = 0; receiver < Steps.members(call); receiver++) {
                schedule.expectSize(at, call.outputBytes(receiver, from), from, placement.rank(call.pod(), receiver));
                at += Long.BYTES;
            }
        }
    }

    private static int batch(Collective call) {
        int members = call.placement().maxMembers();
        return Math.clamp(MAX_SIZES_PER_SLICE / (members * members), 1, MAX_SENDS_PER_SLICE);
    }
}
