package io.commjob.collectives.algorithm.unrooted;

import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.PiecewiseAlgorithm;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.algorithm.Slicing;
import io.commjob.collectives.algorithm.Steps;

/**
 * Rabenseifner's allreduce, for any number of pods: a reduce-scatter by recursive halving, then an allgather that runs
 * the same rounds in reverse.
 *
 * <p>A slice is cut into one chunk for each pod, and a pod numbers the chunks around the ring from its own. In each
 * round it is responsible for {@code span} chunks; {@code skip} is the largest power of two below that. It sends the
 * chunks from {@code skip} on to the pod {@code skip} ahead, and combines those from the pod {@code skip} behind with
 * its first ones. Partial sums are kept in the first member's output; a chunk that has none yet is read from the
 * inputs.
 *
 * <p>Cost: 2 ceil(log2 pods) rounds per slice, which send 2 (pods - 1) / pods of the block. A few rounds take more than
 * one message, because a range of chunks is split where it wraps around and where the partial sums end.
 */
public record HalvingAllreduce(long wantedPiece) implements PiecewiseAlgorithm {
    /** Added to the tags of the allgather's messages. */
    private static final int ALLGATHER_TAG = Schedule.TAGS / 2;

    @Override
    public long piece(Collective call) {
        return Slicing.pieceOfChunks(call, wantedPiece);
    }

    @Override
    public void planPiece(Collective call, Schedule schedule, long offset, long bytes) {
        long result = Steps.output(call, schedule, 0, 0, offset, bytes);
        if (call.placement().pods() == 1) {
            Steps.reduceInputs(call, schedule, result, 0, offset, bytes, Steps.NONE);
        }
        halve(call, schedule, result, offset, bytes, call.placement().pods(), 0);
        Steps.fanOut(call, schedule, result, 0, 0, offset, bytes);
    }

    /** Finishes the first {@code span} chunks, of which the first {@code summed} have sums in the result. */
    private static void halve(
            Collective call, Schedule schedule, long result, long offset, long bytes, int span, int summed) {
        if (span == 1) {
            Steps.average(call, schedule, result + start(call, bytes, 0), length(call, bytes, 0, 1));
            return;
        }
        int skip = Integer.highestOneBit(span - 1);
        int kept = span - skip;
        int ahead = Steps.podAt(call, skip);
        int behind = Steps.podAt(call, -skip);
        boolean sendsFromResult = summed > skip || Steps.members(call) > 1 || call.inPlace(0);

        long incoming = schedule.scratch(length(call, bytes, 0, kept));
        int firstReceive = schedule.steps();
        for (int from = 0, to; from < kept; from = to) {
            to = cut(call, from, kept, summed - skip);
            long target = incoming + length(call, bytes, 0, from);
            schedule.receive(behind, Steps.podAt(call, from), target, length(call, bytes, from, to));
        }
        int endReceive = schedule.steps();
        int firstReturn = endReceive;
        int endReturn = sendsFromResult ? firstReturn : receiveFinished(call, schedule, result, bytes, skip, span);

        int firstSend = schedule.steps();
        for (int from = skip, to; from < span; from = to) {
            to = cut(call, from, span, summed);
            long start = start(call, bytes, from);
            long length = length(call, bytes, from, to);
            long source = from < summed
                    ? result + start
                    : Steps.contribution(call, schedule, result + start, offset + start, length);
            schedule.send(ahead, Steps.podAt(call, from), source, length);
        }
        int endSend = schedule.steps();
        Steps.awaitAll(schedule, firstReceive, endReceive);
        if (sendsFromResult) {
            Steps.awaitAll(schedule, firstSend, endSend);
            firstReturn = schedule.steps();
            endReturn = receiveFinished(call, schedule, result, bytes, skip, span);
        }

        for (int from = 0, to; from < kept; from = to) {
            to = cut(call, from, kept, summed);
            long start = start(call, bytes, from);
            long length = length(call, bytes, from, to);
            long arrived = incoming + length(call, bytes, 0, from);
            if (from < summed) {
                Steps.combine(schedule, result + start, result + start, arrived, length);
            } else {
                Steps.reduceInputs(call, schedule, result + start, 0, offset + start, length, arrived);
            }
        }

        halve(call, schedule, result, offset, bytes, skip, kept);

        for (int from = 0, to; from < kept; from = to) {
            to = cut(call, from, kept, 0);
            long source = result + start(call, bytes, from);
            schedule.send(behind, ALLGATHER_TAG + Steps.podAt(call, from), source, length(call, bytes, from, to));
        }
        Steps.awaitAll(schedule, firstReturn, endReturn);
    }

    /** Starts the receives of the finished chunks from {@code skip} to before {@code span}; returns the next step. */
    private static int receiveFinished(
            Collective call, Schedule schedule, long result, long bytes, int skip, int span) {
        for (int from = skip, to; from < span; from = to) {
            to = cut(call, from, span, 0);
            int tag = ALLGATHER_TAG + Steps.podAt(call, from);
            long target = result + start(call, bytes, from);
            schedule.receive(Steps.podAt(call, skip), tag, target, length(call, bytes, from, to));
        }
        return schedule.steps();
    }

    /** Where a contiguous range of chunks ends: at {@code end}, at {@code boundary} or where the slice wraps. */
    private static int cut(Collective call, int from, int end, int boundary) {
        int wrap = call.placement().pods() - call.pod();
        return Math.min(end, Math.min(from < wrap ? wrap : end, from < boundary ? boundary : end));
    }

    private static long start(Collective call, long bytes, int chunk) {
        return Slicing.chunkStart(call, bytes, Steps.podAt(call, chunk));
    }

    /** The size of a range of chunks. It may wrap around, since chunk starts keep growing past the last pod. */
    private static long length(Collective call, long bytes, int from, int to) {
        return Slicing.chunkStart(call, bytes, call.pod() + to) - Slicing.chunkStart(call, bytes, call.pod() + from);
    }
}
