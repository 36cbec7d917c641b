package io.commjob.collectives.algorithm.unrooted;

import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.RingOrder;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.algorithm.Steps;

/**
 * The local steps of a reduce-scatter, whose partial sums are packed in {@link RingOrder}. Pods are counted from
 * this one, and each step covers the piece of every block that starts at {@code offset}.
 */
final class PackedSums {
    private PackedSums() {}

    /** Reduces the members' inputs for a range of pods, and then {@code arrived} unless that is {@code NONE}. */
    static void reduce(
            Collective call,
            Schedule schedule,
            long target,
            long arrived,
            int firstPod,
            int endPod,
            long offset,
            long piece) {
        int end = RingOrder.ranksIn(call, endPod);
        long done = 0;
        int position = RingOrder.ranksIn(call, firstPod);
        while (position < end) {
            int rank = RingOrder.rankAt(call, position);
            long bytes = RingOrder.length(call, rank, offset, piece);
            position++;
            while (position < end && follows(call, rank, bytes, RingOrder.rankAt(call, position))) {
                bytes += RingOrder.length(call, RingOrder.rankAt(call, position++), offset, piece);
            }
            long last = arrived == Steps.NONE ? arrived : arrived + done;
            Steps.reduceInputs(call, schedule, target + done, rank, offset, bytes, last);
            done += bytes;
        }
    }

    /** This pod's partial sums for one other pod: the input itself if both have one member, or else a reduction. */
    static long contribution(Collective call, Schedule schedule, int pod, long offset, long piece) {
        long bytes = RingOrder.bytesIn(call, pod, pod + 1, offset, piece);
        int peer = Steps.podAt(call, pod);
        if (Steps.members(call) == 1 && call.placement().members(peer) == 1) {
            return Steps.input(call, schedule, 0, call.placement().rank(peer, 0), offset, bytes);
        }
        long sums = schedule.scratch(bytes);
        reduce(call, schedule, sums, Steps.NONE, pod, pod + 1, offset, piece);
        return sums;
    }

    /**
     * Writes the members' outputs from this pod's {@code sums}, or from the inputs if there are none, and from the last
     * sums that {@code arrived}, if any did.
     */
    static void finish(Collective call, Schedule schedule, long sums, long arrived, long offset, long piece) {
        long done = 0;
        for (int member = 0; member < Steps.members(call); member++) {
            int rank = RingOrder.rankAt(call, member);
            long bytes = RingOrder.length(call, rank, offset, piece);
            long result = Steps.output(call, schedule, member, 0, offset, bytes);
            if (sums == Steps.NONE) {
                Steps.reduceInputs(
                        call, schedule, result, rank, offset, bytes, arrived == Steps.NONE ? arrived : arrived + done);
            } else {
                Steps.combine(schedule, result, sums + done, arrived + done, bytes);
            }
            Steps.average(call, schedule, result, bytes);
            done += bytes;
        }
    }

    /** Whether, in every member's input, the next rank's block starts {@code bytes} after this rank's. */
    private static boolean follows(Collective call, int rank, long bytes, int next) {
        for (int member = 0; member < Steps.members(call); member++) {
            if (call.inputOffset(member, rank) + bytes != call.inputOffset(member, next)) {
                return false;
            }
        }
        return true;
    }
}
