package io.commjob.collectives.algorithm.unrooted;

import io.commjob.collectives.algorithm.Algorithm;
import io.commjob.collectives.algorithm.Collective;
import io.commjob.collectives.algorithm.Schedule;
import io.commjob.collectives.algorithm.Slicing;
import io.commjob.collectives.algorithm.Steps;

/**
 * Allreduce as a reduce-scatter by recursive halving and an allgather that retraces it, for any number of pods.
 *
 * <p>A pod counts the chunks around the ring from its own. While it holds {@code span} of them, it sends those from
 * {@code skip} on, the largest power of two below that, to the pod {@code skip} ahead, for which they are the first.
 * It combines what comes from the pod as far behind with its own first ones. Later the finished chunks come back the
 * same way. Sums grow in the first member's output; a chunk with none yet is taken straight from the inputs.
 *
 * <p>Cost: 2 ceil(log2 pods) rounds a slice, which send 2 (pods - 1) / pods of the block. A run of chunks is cut where
 * it wraps around the slice's end, and where sums give way to inputs, so a few rounds have more than one message.
 */
public record HalvingAllreduce(long wantedChunk) implements Algorithm {
    /** Added to the labels of the way back. */
    private static final int FINISHED = Schedule.TAGS / 2;

    @Override
    public long slices(Collective call) {
        return Slicing.count(call.blockBytes(), Chunks.sliceBytes(call, wantedChunk));
    }

    @Override
    public void plan(Collective call, long slice, Schedule schedule) {
        long piece = Chunks.sliceBytes(call, wantedChunk);
        long offset = slice * piece;
        long bytes = Slicing.length(call.blockBytes(), offset, piece);
        long result = Steps.output(call, schedule, 0, 0, offset, bytes);
        if (call.placement().pods() == 1) {
            Steps.reduceInputs(call, schedule, result, 0, offset, bytes, Steps.NONE);
        }
        halve(call, schedule, result, offset, bytes, call.placement().pods(), 0);
        Steps.share(call, schedule, result, 0, 0, offset, bytes);
    }

    /** Finishes the first {@code span} chunks, of which the first {@code summed} have sums in the result. */
    private static void halve(
            Collective call, Schedule schedule, long result, long offset, long bytes, int span, int summed) {
        if (span == 1) {
            Steps.average(
                    call,
                    schedule,
                    result + start(call, bytes, 0),
                    length(call, bytes, 0, 1),
                    call.placement().ranks());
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
            schedule.receive(
                    behind,
                    Steps.podAt(call, from),
                    incoming + length(call, bytes, 0, from),
                    length(call, bytes, from, to));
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
            schedule.send(
                    behind,
                    FINISHED + Steps.podAt(call, from),
                    result + start(call, bytes, from),
                    length(call, bytes, from, to));
        }
        Steps.awaitAll(schedule, firstReturn, endReturn);
    }

    /** Starts the receives of the finished chunks from {@code skip} to before {@code span}; returns the next step. */
    private static int receiveFinished(
            Collective call, Schedule schedule, long result, long bytes, int skip, int span) {
        for (int from = skip, to; from < span; from = to) {
            to = cut(call, from, span, 0);
            schedule.receive(
                    Steps.podAt(call, skip),
                    FINISHED + Steps.podAt(call, from),
                    result + start(call, bytes, from),
                    length(call, bytes, from, to));
        }
        return schedule.steps();
    }

    /** Where a run of chunks must end: at {@code end}, at {@code boundary} or where the slice wraps. */
    private static int cut(Collective call, int from, int end, int boundary) {
        int wrap = call.placement().pods() - call.pod();
        return Math.min(end, Math.min(from < wrap ? wrap : end, from < boundary ? boundary : end));
    }

    private static long start(Collective call, long bytes, int chunk) {
        return Chunks.start(call, bytes, Steps.podAt(call, chunk));
    }

    /** The size of a run of chunks. Starts go on growing past the slice's end, so the run may wrap. */
    private static long length(Collective call, long bytes, int from, int to) {
        return Chunks.start(call, bytes, call.pod() + to) - Chunks.start(call, bytes, call.pod() + from);
    }
}
